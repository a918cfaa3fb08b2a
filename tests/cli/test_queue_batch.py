"""sbatch: how a script gets in, what it finds when it runs, and what is refused."""
import os
import resource

from harness import GRESLY, write_files
from queue_harness import QueueTest


class Batch(QueueTest):
    def setUp(self):
        super().setUp()
        self.rehearse()

    def test_a_script_runs_as_it_was_when_submitted(self):
        write_files(self.folder, {"job.sh": "#!/bin/sh\n#SBATCH --gpus=2 -H\n"
                                            'echo "$SLURM_JOB_NAME $CUDA_VISIBLE_DEVICES $SLURMD_NODENAME $1|$2"\n'})
        self.assertEqual(self.output("sbatch", "job.sh", "a b", "c"), "Submitted batch job 1\n")
        (self.folder / "job.sh").unlink()
        self.output("scontrol", "release", 1)
        self.assertEqual(self.final_state(1), "COMPLETED")
        self.assertEqual(self.read("slurm-1.out"), "job.sh 0,1 g1 a b|c\n")

    def test_a_script_on_standard_input(self):
        self.assertEqual(self.output("sbatch", "--parsable", "-W", "-M", "box",
                                     input="#!/bin/sh\necho $SLURM_JOB_NAME"),
                         "1;box\n")
        self.assertEqual(self.read("slurm-1.out"), "sbatch\n")

    def test_wait_gives_the_exit_code(self):
        self.assertEqual(self.call("sbatch", "-W", "--wrap", "exit 3").returncode, 3)
        self.assertEqual(self.call("sbatch", "-W", "--wrap", "kill -9 $$").returncode, 1)
        self.assertEqual(self.output("squeue", "-h", "-t", "all", "-O", "State: ,Reason: ,exit_code:"),
                         "FAILED NonZeroExitCode 3:0\nFAILED RaisedSignal:9(Killed) 0:9\n")

    def test_files(self):
        write_files(self.folder, {"work/in": "text\n", "work/err": "old\n"})
        self.submit("cat; pwd; echo bad >&2", "-W", "-D", "work", "-J", "x", "-i", "in", "-o", "logs/%x-%3j-%N.%%",
                    "-e", "err", "--open-mode=append")
        self.assertEqual(self.read("work/logs/x-001-g1.%"), f"text\n{self.folder}/work\n")
        self.assertEqual(self.read("work/err"), "old\nbad\n")

    def test_export(self):
        script, given = 'echo "${A-no} ${B-no} ${C-no}"; srun -V >/dev/null', {"A": "a", "B": "b"}
        self.assertEqual(self.run_job(script, env=given), "a b no\n")
        self.assertEqual(self.run_job(script, "--export=NONE", env=given), "no no no\n")
        self.assertEqual(self.run_job(script, "--export=A,C=c", env=given), "a no c\n")
        self.assertEqual(self.run_job(script, "--export=ALL,B=c", env=given), "a c no\n")

    def test_a_job_has_its_submitters_mask_and_limits_whoever_starts_it(self):
        def lower_limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (333, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

        job = self.submit("umask; ulimit -n", "-H", umask=0o027, preexec_fn=lower_limit)
        self.output("scontrol", "release", job)
        self.final_state(job)
        self.assertEqual(self.read("slurm-1.out"), "0027\n333\n")
        self.assertEqual(os.stat(self.folder / "slurm-1.out").st_mode & 0o777, 0o640)

    def test_srun_is_the_queues_own_even_in_a_login_shell(self):
        self.output(GRESLY, "sbatch", "-W", input="#!/bin/bash -l\ncommand -v srun >found\n", env={"PATH": "/usr/bin"})
        self.assertEqual(self.read("found"), f"{self.queue_folder().parent}/bin/srun\n")

    def test_array(self):
        self.submit("echo $SLURM_ARRAY_JOB_ID $SLURM_ARRAY_TASK_ID $SLURM_ARRAY_TASK_COUNT $SLURM_ARRAY_TASK_STEP",
                    "-W", "--array=1-5:2")
        self.assertEqual([self.read(f"slurm-1_{task}.out") for task in (1, 3, 5)],
                         ["1 1 3 2\n", "1 3 3 2\n", "1 5 3 2\n"])

    def test_a_job_submits_another_that_outlives_it(self):
        self.submit("env -i $(command -v env) GRESLY_QUEUE=$GRESLY_QUEUE $(command -v sbatch) --wrap "
                    "'touch second; until [ -e go ]; do sleep 0.05; done'; "
                    "until [ -e second ]; do sleep 0.05; done", "-W")
        self.assertEqual(self.show(2), "RUNNING")
        (self.folder / "go").touch()
        self.assertEqual(self.final_state(2), "COMPLETED")

    def test_a_job_that_cannot_start_says_why(self):
        job = self.submit("true", "-D", "/no/such/folder")
        self.assertEqual(self.final_state(job), "FAILED")
        self.assertEqual(self.output("squeue", "-h", "-t", "all", "-O", "Reason: ,system_comment:"),
                         "JobLaunchFailure its working directory /no/such/folder does not exist\n")

    def test_test_only_submits_nothing(self):
        done = self.call("sbatch", "--test-only", "-c3", "--wrap", "true")
        self.assertRegex(done.stderr,
                         r"^sbatch: Job 1 to start at \S+ using 3 processors on nodes g1 in partition main\n$")
        self.assertEqual(self.refusal("sbatch", "--test-only", "--gpus=5", "--wrap", "true").splitlines()[0],
                         "allocation failure: Requested node configuration is not available")
        self.assertEqual(self.output("sacct", "-n"), "")

    def test_a_refusal_has_slurms_words_and_then_the_cause(self):
        lines = self.refusal("sbatch", input="#!/bin/sh\n#SBATCH --gpus=1\n#SBATCH --gres=gpu:a100:1\n").splitlines()
        self.assertEqual(lines[0], "sbatch: error: Invalid GRES specification (with and without type identification)")
        self.assertRegex(lines[1], r"^error\[typed-untyped-mix\]: ")

    def test_a_directive_that_slurm_ignores_is_pointed_out(self):
        done = self.call("sbatch", input="#!/bin/sh\nset -e\n#SBATCH --gpus=1\n")
        self.assertEqual(done.stdout, "Submitted batch job 1\n")
        self.assertIn("[directive-ignored]", done.stderr)

    def test_bad_values(self):
        for option, message in {
            "--deadline=noon": "the local queue does not support --deadline",
            "--signal=FOO": "Invalid --signal specification",
            "--begin=soon": "Invalid --begin specification",
            "--array=5-1": "Batch job submission failed: Invalid job array specification",
            "--dependency=afterok:9": "Batch job submission failed: Job dependency problem",
            "--dependency=before:1": "Batch job submission failed: Job dependency problem",
            "--clusters=far": "'far' is an invalid entry for --clusters: this queue's cluster is 'box'",
        }.items():
            with self.subTest(option):
                self.assertEqual(self.refusal("sbatch", option, "--wrap", "true").splitlines()[0],
                                 f"sbatch: error: {message}")
        self.assertEqual(self.refusal("sbatch", "no.sh"), "sbatch: error: Unable to open file no.sh\n")
        self.assertEqual(self.output("sacct", "-n"), "")
