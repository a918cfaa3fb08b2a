"""Cancelling, time limits, signals and requeueing."""
import os
import select

from harness import write_files
from queue_harness import QueueTest, is_alive

# Each leaves its process id in `pids`: one in a new session with no environment and no parent, one deaf to SIGTERM.
ESCAPES = """
env -i setsid -f sh -c 'echo $$ >>pids; exec sleep 600'
setsid -f sh -c 'trap "" TERM; echo $$ >>pids; exec sleep 600'
until [ "$(cat pids 2>/dev/null | wc -l)" = 2 ]; do sleep 0.02; done
"""
# Lists those of them that are still there.
SURVIVORS = 'for pid in $(cat pids); do grep -sE "State:.[^Z]" /proc/$pid/status; done; true'


class Ending(QueueTest):
    def setUp(self):
        super().setUp()
        self.env["GRESLY_KILL_WAIT"] = "1"
        self.rehearse()

    def age(self, job, seconds):
        """Slurm's shortest time limit is a minute, so the job's start is moved back. The hold makes that noticed."""
        self.sql("UPDATE jobs SET started = started - ? WHERE id = ?", seconds, job)
        self.output("scontrol", "hold", job)

    def test_a_cancelled_jobs_processes_are_gone_before_its_gpus_are_given_out(self):
        self.submit(ESCAPES + "exec sleep 600", "--gpus=4")
        self.await_lines("pids", 2)
        self.submit(SURVIVORS, "--gpus=4")
        self.output("scancel", 1)
        self.assertEqual((self.final_state(1), self.final_state(2)), ("CANCELLED", "COMPLETED"))
        self.assertEqual(self.read("slurm-2.out"), "")
        self.assertRegex(self.read("slurm-1.out"), r"^slurmstepd: error: \*\*\* JOB 1 ON g1 CANCELLED AT \S+ \*\*\*\n")

    def test_a_job_that_ends_by_itself_leaves_nothing(self):
        self.run_job(ESCAPES)
        self.assertEqual([is_alive(pid) for pid in self.read("pids").split()], [False, False])

    def test_a_process_that_keeps_moving_to_a_new_id_is_caught(self):
        write_files(self.folder, {"hop": "[ $1 = 0 ] && exec sleep 600; setsid -f sh hop $(($1 - 1))"})
        for _ in range(5):
            self.run_job("sh hop 300")
        self.await_true(lambda: not self.own_processes(), "the end of all processes")

    def test_a_step_leaves_nothing(self):
        write_files(self.folder, {"escapes": ESCAPES})
        self.assertEqual(self.run_job("srun sh escapes; " + SURVIVORS), "")

    def test_time_limit(self):
        self.submit(ESCAPES + "exec sleep 600", "-t", 1)
        pids = self.await_lines("pids", 2)
        self.age(1, 60)
        self.assertEqual(self.final_state(1), "TIMEOUT")
        self.assertEqual([is_alive(pid) for pid in pids], [False, False])
        self.assertIn("DUE TO TIME LIMIT ***", self.read("slurm-1.out"))
        self.assertEqual(self.output("sacct", "-nP", "-o", "JobID,State,ExitCode"),
                         "1|TIMEOUT|0:15\n1.batch|CANCELLED|0:15\n")

    def test_a_job_whose_output_is_a_full_pipe_can_be_cancelled(self):
        os.mkfifo(self.folder / "pipe")
        pipe = os.open(self.folder / "pipe", os.O_RDWR)
        self.addCleanup(os.close, pipe)
        self.submit("cat /dev/zero", "-o", "pipe")
        self.await_true(lambda: not select.select([], [pipe], [], 0)[1], "the pipe to fill")
        self.output("scancel", 1)
        self.assertEqual(self.final_state(1), "CANCELLED")

    def start_listeners(self, *options):
        """A script and its task, which note in `heard` each signal that they get."""
        write_files(self.folder, {"listen": 'for s in USR1 USR2; do trap "echo $1 $s >>heard" $s; done\n'
                                            "echo >>ready; while :; do sleep 0.05; done\n"})
        self.submit("srun sh listen task & exec sh listen script", *options)
        self.await_lines("ready", 2)

    def test_scancel_signals_steps_or_the_script(self):
        self.start_listeners()
        self.output("scancel", "--signal=USR1", 1)
        self.await_lines("heard", 1)
        self.output("scancel", 1, "--batch", "--signal", "SIGUSR2")
        self.assertEqual(self.await_lines("heard", 2), ["task USR1", "script USR2"])
        self.assertEqual(self.show(1), "RUNNING")

    def test_a_warning_signal_goes_to_steps(self):
        self.start_listeners("-t", 10, "--signal=USR2@90")
        self.age(1, 510)
        self.assertEqual(self.await_lines("heard", 1), ["task USR2"])

    def test_a_warning_signal_for_the_script(self):
        self.start_listeners("-t", 10, "--signal=B:USR1")
        self.age(1, 540)
        self.assertEqual(self.await_lines("heard", 1), ["script USR1"])

    def test_cancelling_a_step_leaves_the_job(self):
        self.submit("srun sh -c 'touch ready; exec sleep 600' 2>/dev/null; echo $?")
        self.await_file("ready")
        self.output("scancel", "1.0")
        self.assertEqual((self.final_state(1), self.read("slurm-1.out")), ("COMPLETED", "137\n"))

    def test_a_job_requeues_itself(self):
        self.submit('echo "run ${SLURM_RESTART_COUNT-0}" >>runs; [ "$SLURM_RESTART_COUNT" ] || '
                    "{ scontrol requeue $SLURM_JOB_ID; sleep 600; }", "--wait")
        self.assertEqual(self.read("runs"), "run 0\nrun 1\n")
        self.output("scontrol", "requeue", 1)
        self.assertEqual((self.final_state(1), self.read("runs")), ("COMPLETED", "run 0\nrun 1\nrun 2\n"))

    def test_filters(self):
        for name in "a", "b", "b":
            self.submit("true", "-H", "-J", name)
        self.output("scancel", "--name=b", "--state=PENDING")
        self.output("scancel", "--user=somebody-else")
        self.assertEqual(self.output("squeue", "-h", "-o", "%j"), "a\n")

    def test_an_empty_word_names_no_job(self):
        self.submit_idle()
        self.output("scancel", "--nodelist", "")
        self.assertEqual(self.refusal("scancel", "--me", ""), "scancel: error: No job identification provided\n")
        self.assertEqual(self.show(1), "RUNNING")

    def test_complaints(self):
        self.run_job("true", "--no-requeue")
        self.assertEqual(self.output("scancel", 1, 99), "")
        self.assertEqual(self.refusal("scancel"), "scancel: error: No job identification provided\n")
        self.assertEqual(self.refusal("scancel", "x"), "scancel: error: Invalid job id x\n")
        self.assertEqual(self.refusal("scancel", "-s", "USR1", 99),
                         "scancel: error: Kill job error on job id 99: Invalid job id specified\n")
        self.assertEqual(self.refusal("scontrol", "hold", 1), "Job has already finished for job 1\n")
        self.assertEqual(self.refusal("scontrol", "requeue", 1),
                         "Requested operation is presently disabled for job 1\n")
