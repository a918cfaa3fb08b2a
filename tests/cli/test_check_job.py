"""check --job, with stand-ins for scontrol and sacct."""
from live_harness import SHOWN_NODES, StandInHost

RECORD = """JobId=7 JobName=train
   JobState={state} Reason={reason} Dependency=(null)
   BatchFlag=1 ExitCode=0:0 TimeLimit=01:00:00
   Partition=gpu
   NodeList={nodes}
   NumNodes=1 NumCPUs={tasks} NumTasks={tasks} CPUs/Task=1
   Command={folder}/runs/job.sh
   WorkDir={folder}/runs
   StdErr={folder}/runs/slurm-7.out
   StdOut={folder}/runs/slurm-7.out
   TresPerNode=gres/gpu:{gpus}
"""
SCRIPT = "#!/bin/sh\n#SBATCH --gres=gpu:2\n#SBATCH -n 2\n#SBATCH -o %x-%j.log -J train\nsrun python train.py\n"
PROGRAM = "import os, torch\ntorch.cuda.set_device(int(os.environ['SLURM_LOCALID']))\n"
ORDINAL = "RuntimeError: CUDA error: invalid device ordinal\n"


class CheckJob(StandInHost):
    def setUp(self):
        super().setUp()
        self.put({"runs/job.sh": SCRIPT, "shown/batch_script": SCRIPT, "runs/train.py": PROGRAM,
                  "shown/config": (self.folder / "shown/config").read_text().replace("Match", "Different")})

    def findings(self, state, reason="None", gpus=2, tasks=2):
        self.put({"shown/job": RECORD.format(state=state, reason=reason, gpus=gpus, tasks=tasks, folder=self.folder,
                                             nodes="" if state == "PENDING" else "g1")})
        self.last = self.report("check", "--job", "7")
        return [(found["rule"], found["severity"]) for found in self.last["findings"]]

    def test_waiting_is_told_from_never_starting(self):
        self.assertEqual(self.findings("PENDING", "Resources"), [("job-waits-its-turn", "note")])
        self.assertEqual(self.findings("PENDING", "Resources", gpus=3), [("request-unsatisfiable", "error")])

    def test_a_job_that_was_refused_is_kept_as_failed(self):
        self.assertEqual(self.findings("FAILED", "BadConstraints", gpus=3), [("request-unsatisfiable", "error")])

    def test_drained_nodes_matter_only_if_the_job_needs_them(self):
        drained = "DOWN+DRAIN ThreadsPerCore=1\n   Reason=gres/gpu count reported lower than configured (1 < 2)"
        self.put({"shown/node": SHOWN_NODES.replace("IDLE ThreadsPerCore=1", drained, 1)})
        self.assertEqual(self.findings("PENDING", "Resources"), [("job-waits-its-turn", "note")])
        self.assertEqual(self.last["unexplained"], [])
        self.put({"shown/node": SHOWN_NODES.replace("IDLE ThreadsPerCore=1", drained)})
        self.assertIn("nodes-unavailable", dict(self.findings("PENDING", "ReqNodeNotAvail")))
        self.assertEqual(self.last["unexplained"], [])

    def test_a_folder_may_have_a_blank_in_its_name(self):
        record = RECORD.format(state="FAILED", reason="None", gpus=2, tasks=2, folder=self.folder, nodes="g1")
        self.put({"shown/job": record.replace("/runs", "/my runs"), "my runs/slurm-7.out": ORDINAL})
        self.assertIn(f"{self.folder}/my runs/slurm-7.out",
                      [each["file"] for each in self.report("check", "--job", "7")["inputs"]])

    def test_other_states_are_put_in_words(self):
        self.put({"runs/slurm-7.out": ""})
        for state, reason, severity in (("PENDING", "Dependency", "note"), ("PENDING", "SomethingNew", "note"),
                                        ("PENDING", "DependencyNeverSatisfied", "error"), ("TIMEOUT", "None", "error"),
                                        ("COMPLETED", "None", "note")):
            self.assertEqual(self.findings(state, reason), [("job-state", severity)], reason)

    def test_a_failure_that_shows_no_gpu_fault_is_unexplained(self):
        self.put({"runs/slurm-7.out": "ModuleNotFoundError: No module named 'yaml'\n"})
        self.assertEqual(self.findings("FAILED", "NonZeroExitCode"), [])
        self.assertEqual(len(self.last["unexplained"]), 1)

    def test_a_failure_that_the_command_line_caused(self):
        self.put({"runs/slurm-7.out": ORDINAL})
        self.assertEqual(self.findings("FAILED", "NonZeroExitCode", gpus=1), [("ranks-exceed-gpus", "error")])
        self.assertEqual(self.last["findings"][0]["explains"], [{"file": f"{self.folder}/runs/slurm-7.out", "line": 1}])

    def test_a_job_that_only_the_accounts_remember(self):
        self.put({"runs/train-7.log": ORDINAL})
        self.stand_in("sacct", f"""case $* in
            *SubmitLine) echo sbatch --gres=gpu:1 job.sh ;;
            *WorkDir) echo {self.folder}/runs ;;
            *) printf 'JobID|JobName|Partition|State|ExitCode|NodeList\\n7|train|gpu|FAILED|1:0|g1\\n' ;;
            esac""")
        finding, = self.report("check", "--job", "7")["findings"]
        self.assertEqual((finding["rule"], finding["explains"][0]["file"]),
                         ("ranks-exceed-gpus", f"{self.folder}/runs/train-7.log"))

    def test_the_output_of_an_arrays_task_goes_by_its_own_number(self):
        self.put({"runs/a%u-9.log": ORDINAL})
        self.stand_in("sacct", f"""case $* in
            *SubmitLine) echo sbatch --gres=gpu:1 --array=1-3 job.sh ;;
            *WorkDir) echo {self.folder}/runs ;;
            *JobIDRaw) echo 9 ;;
            *) echo 'JobID|JobName|Partition|State|ExitCode|NodeList'; echo '7_2|a%u|gpu|FAILED|1:0|g1' ;;
            esac""")
        finding, = self.report("check", "--job", "7_2")["findings"]
        self.assertEqual([place["file"] for place in finding["explains"]], [f"{self.folder}/runs/a%u-9.log"])

    def test_an_output_that_is_named_by_padded_numbers_and_its_node(self):
        self.put({"runs/g1-7-002%.log": ORDINAL})
        self.stand_in("sacct", f"""case $* in
            *SubmitLine) echo sbatch --gres=gpu:1 --array=1-3 -o %N-%A-%3a%%.log job.sh ;;
            *WorkDir) echo {self.folder}/runs ;;
            *) echo 'JobID|JobName|Partition|State|ExitCode|NodeList'; echo '7_2|train|gpu|FAILED|1:0|g1' ;;
            esac""")
        finding, = self.report("check", "--job", "7_2")["findings"]
        self.assertEqual([place["file"] for place in finding["explains"]], [f"{self.folder}/runs/g1-7-002%.log"])

    def test_bad_and_unknown_ids(self):
        for job, message in (("7;id", "is not a job id"), ("8", "Invalid job id specified")):
            done = self.gresly("check", "--job", job)
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr)
