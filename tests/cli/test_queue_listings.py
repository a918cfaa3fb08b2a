"""What squeue, sinfo, scontrol and sacct print. tests/live compares them with real Slurm."""
import getpass

from queue_harness import QueueTest


class Listings(QueueTest):
    def setUp(self):
        super().setUp()
        self.rehearse()
        self.submit_idle("-J", "a-long-job-name", "--gres=gpu:a100:3", "-c2", "-t", "1-2", "--mem=2G")
        self.submit("true", "-J", "new\nline", "--gpus=2", "--array=0-3,7%2")

    def test_squeue(self):
        user = f"{getpass.getuser():>8.8}"
        self.assertEqual(self.output("squeue", "-t", "PD"),
                         "             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)\n"
                         f"       2_[0-3,7%2]      main new\ufffdline {user} PD       0:00      1 (Resources)\n")
        self.assertEqual(self.output("squeue", "-j1", "-o", "<%.4j|%3t|%l %m %b 100%%"),
                         "<NAME|ST |TIME_LIMIT MIN_MEMORY TRES_PER_NODE 100%\n"
                         "<a-lo|R  |1-02:00:00 2G gres/gpu:a100:3 100%\n")
        self.assertEqual(self.output("squeue", "-h", "--noconvert", "-j", 1, "-O", "jobid:.3 ,MinMemory,NodeList:"),
                         "  1 2048M               g1\n")
        self.assertEqual(self.output("squeue", "-hr", "-S", "-i", "-o", "%i").split(), "2_7 2_3 2_2 2_1 2_0 1".split())
        self.assertEqual(self.output("squeue", "--start", "-h", "-o", "%i"), "2_[0-3,7%2]\n")
        titles, values = (line.split("|") for line in self.output("squeue", "-j1", "-o", "%all").splitlines())
        self.assertEqual(dict(zip(titles, values, strict=True))["TRES_PER_NODE"], "gres/gpu:a100:3")

    def test_sinfo(self):
        self.assertEqual(self.output("sinfo"), "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\n"
                                               "main*        up   infinite      1    mix g1\n")
        self.assertEqual(self.output("sinfo", "-hNO", "nodehost:4,gres:12,gresused:22,cpusstate:"),
                         "g1  gpu:a100:4  gpu:a100:3(IDX:0-2)   2/14/0/16\n")
        self.assertEqual(self.output("sinfo", "-h", "-t", "idle"), "")

    def test_scontrol(self):
        job = self.output("scontrol", "-d", "show", "job", 1).splitlines()
        self.assertEqual(job[0], "JobId=1 JobName=a-long-job-name")
        self.assertIn("     Nodes=g1 CPU_IDs=0-1 Mem=0 GRES=gpu:a100:3(IDX:0-2)", job)
        self.assertIn(f"   StdOut={self.folder}/slurm-1.out", job)
        self.assertIn("AllocTRES=cpu=2,billing=2,gres/gpu=3", self.output("scontrol", "show", "node", "g1").split())
        self.assertEqual(self.output("scontrol", "show", "hostnames", "n[08-10]"), "n08\nn09\nn10\n")
        self.assertEqual(self.output("scontrol", "show", "hostnames", env={"SLURM_JOB_NODELIST": "a,b"}), "a\nb\n")

    def test_sacct(self):
        self.assertEqual(self.output("sacct", "-j", 1),
                         "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode \n"
                         "------------ ---------- ---------- ---------- ---------- ---------- -------- \n"
                         "1            a-long-jo+       main                     2    RUNNING      0:0 \n"
                         "1.batch           batch                                2    RUNNING      0:0 \n")
        self.assertEqual(self.output("sacct", "-o", "JobID,State,NodeList", "--parsable2", "-j", 1, "-j", 2),
                         "JobID|State|NodeList\n1|RUNNING|g1\n1.batch|RUNNING|g1\n2_[0-3,7%2]|PENDING|None assigned\n")
        self.assertEqual(self.output("sacct", "-P", "--delimiter", ";", "-n", "--units", "G", "--allocations",
                                     "--state", "R", "-o", "JobId,ReqMem,Timelimit,ReqTRES"),
                         "1;2G;1-02:00:00;billing=2,cpu=2,gres/gpu=3,mem=2G,node=1\n")

    def test_bad_arguments_are_named(self):
        for words, message in {
            "squeue -j 99": "slurm_load_jobs error: Invalid job id specified",
            "squeue -O foo": "squeue: error: Invalid job format specification: foo",
            "squeue -t foo": "squeue: error: Invalid job state specified: foo",
            "squeue --yaml": "squeue: error: the local queue does not know the option '--yaml'; try 'squeue --help'",
            "sinfo -o": "sinfo: error: option '-o' requires an argument",
            "sacct -o foo": 'sacct: error: Invalid field requested: "foo"',
            "sacct -S soon": "sacct: error: Invalid time specification: soon",
            "scontrol reboot": "scontrol: error: the local queue has no 'reboot'; it has show, hold, release, requeue, "
                               "requeuehold, update and ping",
        }.items():
            with self.subTest(words):
                self.assertEqual(self.refusal(*words.split()), message + "\n")
