"""srun, in a job and on its own."""
import os
import pty
import signal

from harness import TESTS, write_files
from queue_harness import QueueTest, is_alive

TASK = "sh -c 'echo $SLURM_PROCID $SLURMD_NODENAME $SLURM_LOCALID ${CUDA_VISIBLE_DEVICES-none}'"


class Srun(QueueTest):
    def setUp(self):
        super().setUp()
        self.rehearse()

    def test_each_task_gets_its_gpu(self):
        self.assertEqual(sorted(self.run_job(f"srun {TASK}", "-n2", "--gpus-per-task=1").splitlines()),
                         ["0 g1 0 0", "1 g1 1 1"])

    def test_steps_side_by_side_get_different_gpus_and_a_third_waits(self):
        write_files(self.folder, {"task": "echo $CUDA_VISIBLE_DEVICES >>seen; until [ -e go ]; do sleep 0.05; done"})
        self.submit("for i in 1 2 3; do srun -n1 --gres=gpu:1 --exact sh task & done; wait", "-n3", "--gres=gpu:2")
        self.assertEqual(self.await_lines("slurm-1.out", 1),
                         ["srun: Job 1 step creation temporarily disabled, retrying (Requested nodes are busy)"])
        self.assertEqual(sorted(self.await_lines("seen", 2)), ["0", "1"])
        self.assertEqual(self.output("srun", "--jobid=1", "--overlap", "-n1", "printenv", "CUDA_VISIBLE_DEVICES"),
                         "0,1\n")
        (self.folder / "go").touch()
        self.assertEqual((self.final_state(1), len(self.read("seen").split())), ("COMPLETED", 3))

    def test_a_step_that_does_not_fit_is_explained(self):
        lines = self.run_job("! srun --gres=gpu:$(basename 2) true", "--gres=gpu:1").splitlines()
        self.assertEqual(lines[0],
                         "srun: error: Unable to create step for job 1: Invalid generic resource (gres) specification")
        self.assertRegex(lines[1], r"^error\[")

    def test_streams(self):
        self.assertEqual(sorted(self.output("srun", "-l", "-n2", "cat", input="a\nb").splitlines()),
                         ["0: a", "0: b", "1: a", "1: b"])
        self.output("srun", "-n2", "-o", "out-%J-%t", "sh", "-c", "echo $SLURM_PROCID; echo bad >&2")
        self.assertEqual([self.read(f"out-2.0-{task}") for task in (0, 1)], ["0\nbad\n", "1\nbad\n"])

    def test_failures(self):
        done = self.call("srun", "-n3", "sh", "-c", "exit $((SLURM_PROCID ? 4 : 0))")
        self.assertEqual((done.returncode, done.stderr), (4, "srun: error: g1: tasks 1-2: Exited with exit code 4\n"))
        self.assertEqual(self.output("sacct", "-nP", "-o", "JobID,JobName,State,ExitCode"),
                         "1|sh|FAILED|4:0\n1.0|sh|FAILED|4:0\n")
        done = self.call("srun", "no-such-program")
        self.assertEqual((done.returncode, done.stderr.splitlines()[0]),
                         (2, "slurmstepd: error: execve(): no-such-program: No such file or directory"))

    def test_kill_on_bad_exit(self):
        done = self.call("srun", "-K", "-n2", "sh", "-c", "[ $SLURM_PROCID = 0 ] && exec sleep 600")
        self.assertEqual(done.stderr.splitlines()[1:], ["srun: error: g1: task 1: Exited with exit code 1",
                                                        "srun: error: g1: task 0: Terminated"])

    def test_it_waits_its_turn(self):
        self.submit_idle("--gpus=4")
        self.assertEqual(self.refusal("srun", "--immediate", "--gpus=1", "true"),
                         "srun: error: Unable to allocate resources: Requested nodes are busy\n")
        waiting = self.start("srun", "--gpus=1", "echo", "ran")
        self.assertEqual(waiting.stderr.readline(), "srun: job 3 queued and waiting for resources\n")
        self.output("scancel", 1)
        self.assertEqual((waiting.wait(60), waiting.stdout.read(), waiting.stderr.read()),
                         (0, "ran\n", "srun: job 3 has been allocated resources\n"))
        self.assertEqual(self.show(2), "CANCELLED")

    def test_however_it_is_ended_its_job_and_processes_end(self):
        ends = {"1": lambda process: process.kill(), "2": lambda process: process.send_signal(signal.SIGINT),
                "3": lambda _: self.output("scancel", 3)}
        for job, end in ends.items():
            running = self.start("srun", "sh", "-c", "setsid sleep 600 & echo $!; wait")
            child = running.stdout.readline().strip()
            end(running)
            self.assertNotEqual(running.wait(60), 0)
            self.assertEqual((self.final_state(job), is_alive(child)), ("CANCELLED", False))

    def test_a_task_can_read_the_terminal(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, b"typed\n")
        self.assertEqual(self.output("setsid", "-wc", "srun", "--pty", "head", "-1", stdin=terminal), "typed\n")

    def test_a_real_slurms_job_is_not_taken_for_a_local_one(self):
        self.assertEqual(self.output("srun", "printenv", "SLURM_JOB_ID",
                                     env={"SLURM_JOB_ID": "77", "SLURM_NTASKS": "9"}), "1\n")


class SixRanksOnTwoGpus(QueueTest):
    """The script of tests/field/core-3 on its own cluster, with a program that opens the GPU of its local rank."""

    def run_script(self, change):
        case = TESTS / "field/core-3"
        write_files(self.folder, {
            "job.sh": change((case / "job.sh").read_text().replace("#SBATCH --gpus=1\n", "")),
            "bin/all_reduce_perf_mpi": '#!/bin/sh\nvisible=$(echo "$CUDA_VISIBLE_DEVICES" | tr , " " | wc -w)\n'
                                       '[ "$SLURM_LOCALID" -lt "$visible" ] && result=ok || '
                                       'result="invalid device ordinal"\n'
                                       'echo "$SLURMD_NODENAME $SLURM_PROCID $result"; [ "$result" = ok ]\n'})
        (self.folder / "bin/all_reduce_perf_mpi").chmod(0o755)
        self.env["PATH"] += f":{self.folder}/bin"
        self.enter("--cluster", case)
        return self.call("sbatch", "--wait", "job.sh").returncode, sorted(self.read("job.out").splitlines())

    def test_four_ranks_fail(self):
        self.assertEqual(self.run_script(lambda script: script), (1, [
            "v4 0 ok", "v4 1 invalid device ordinal", "v4 2 invalid device ordinal",
            "v5 3 ok", "v5 4 invalid device ordinal", "v5 5 invalid device ordinal"]))
        self.assertEqual(self.read("job.err").splitlines(), [
            "srun: warning: the command runs outside its container, since enroot is not installed",
            "srun: error: v4: tasks 1-2: Exited with exit code 1",
            "srun: error: v5: tasks 4-5: Exited with exit code 1"])

    def test_one_rank_a_gpu_passes(self):
        self.assertEqual(self.run_script(lambda script: script.replace("-n 6", "--ntasks-per-node=1")),
                         (0, ["v4 0 ok", "v5 1 ok"]))
