"""Kills, reboots, full disks, and the state's format and privacy."""
import contextlib
import os
import resource
import shutil
import signal
import sqlite3

from harness import GRESLY, TESTS, write_files
from queue_harness import IDLE, ONE_NODE, QueueTest, is_alive

COUNT_RUNS = "echo run >>runs-$SLURM_JOB_ID; "


class Recovery(QueueTest):
    def setUp(self):
        super().setUp()
        self.rehearse()

    def power_cut(self):
        for number in signal.SIGSTOP, signal.SIGKILL:
            for pid in self.own_processes():
                self.kill_own(pid, number)
        self.await_true(lambda: not self.own_processes(), "the end of all processes")

    def test_what_a_killed_supervisor_leaves_is_ended_by_the_next_command(self):
        self.submit("env -i setsid -f sh -c 'echo $$ >pid; exec sleep 600'; sleep 600", "--gpus=4")
        [orphan] = self.await_lines("pid", 1)
        self.submit("true", "--gpus=4")
        supervisor = self.supervisor_of("1")
        self.kill_own(supervisor)
        self.await_true(lambda: not is_alive(supervisor), "the supervisor's death")
        self.assertTrue(is_alive(orphan))
        self.assertEqual(self.show(1, "%T %r"), "NODE_FAIL NodeDown")
        self.assertFalse(is_alive(orphan))
        self.assertEqual(self.final_state(2), "COMPLETED")

    def test_a_waiting_command_notices_too(self):
        waiting = self.start("sbatch", "--wait", "--wrap", IDLE)
        self.await_file("started-1")
        self.kill_own(self.supervisor_of("1"))
        self.assertEqual(waiting.wait(60), 1)

    def test_a_step_that_waits_does_not_start_once_the_supervisor_is_gone(self):
        self.submit_idle("--gpus=1")
        self.start("srun", "--jobid=1", "sh", "-c", "touch first; exec sleep 600")
        self.await_file("first")
        waiting = self.start("srun", "--jobid=1", "touch", "second")
        self.assertIn("step creation temporarily disabled", waiting.stderr.readline())
        self.kill_own(self.supervisor_of("1"))
        self.assertEqual((waiting.wait(60), (self.folder / "second").exists()), (1, False))

    def test_after_a_reboot_only_a_job_that_asked_runs_again(self):
        self.submit(COUNT_RUNS + IDLE, "--gpus=2")
        self.submit(COUNT_RUNS + '[ "$SLURM_RESTART_COUNT" ] || { ' + IDLE + "; }", "--gpus=2", "--requeue")
        self.submit(COUNT_RUNS, "--gpus=4")
        self.await_file("started-1")
        self.await_file("started-2")
        self.power_cut()
        self.assertEqual([self.final_state(job) for job in (1, 2, 3)], ["NODE_FAIL", "COMPLETED", "COMPLETED"])
        self.assertEqual([self.read(f"runs-{job}").count("run") for job in (1, 2, 3)], [1, 2, 1])

    def test_a_job_that_was_never_launched_waits_again(self):
        self.submit(COUNT_RUNS, "-H")
        self.sql("UPDATE jobs SET state = 'RUNNING', held = 0, waits_for = NULL, started = 1, mark = 5")
        self.assertEqual((self.final_state(1), self.read("runs-1")), ("COMPLETED", "run\n"))

    def test_a_shutdown_starts_no_further_job(self):
        self.submit_idle("--gpus=4")
        self.submit("true", "--gpus=4")
        self.kill_own(self.supervisor_of("1"), signal.SIGTERM)
        self.await_true(lambda: not self.own_processes(), "the end of all processes")
        self.assertEqual(self.sql("SELECT state FROM jobs ORDER BY id"), [("NODE_FAIL",), ("PENDING",)])
        self.assertEqual(self.final_state(2), "COMPLETED")

    def test_a_job_outlasts_its_submitters_session(self):
        self.call("sh", "-c", "sbatch --wrap 'until [ -e go ]; do sleep 0.05; done'; kill -HUP 0",
                  start_new_session=True)
        (self.folder / "go").touch()
        self.assertEqual(self.final_state(1), "COMPLETED")

    def test_a_disk_that_takes_no_more_gives_an_error_and_no_job(self):
        done = self.call("sbatch", input="#!/bin/sh\n" + "# padding\n" * 200_000,
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000)))
        self.assertEqual((done.returncode, done.stdout, done.stderr), (
            1, "", f"sbatch: error: cannot use the queue's database {self.queue_folder()}/queue.db: File too large\n"))
        job = self.submit("true")
        self.assertEqual(self.output("sacct", "-nXP", "-o", "JobID").split(), [job])

    def test_the_outcome_of_an_srun_is_recorded_once_there_is_room(self):
        running = self.start("srun", "sh", "-c", "touch ready; until [ -e go ]; do sleep 0.05; done")
        self.await_file("ready")
        usual = resource.prlimit(running.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(running.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
        (self.folder / "go").touch()
        self.assertRegex(running.stderr.readline(), "^srun: warning: cannot use the queue's database")
        resource.prlimit(running.pid, resource.RLIMIT_FSIZE, usual)
        self.assertEqual((running.wait(60), self.final_state(1)), (0, "COMPLETED"))

    def test_the_state_is_private(self):
        self.output("squeue", umask=0)
        folder = self.queue_folder()
        self.assertEqual([os.stat(path).st_mode & 0o777 for path in (folder, *folder.parents[:2])], [0o700] * 3)

    def test_another_machines_queue_is_left_alone(self):
        foreign = self.queue_folder().parents[1] / "elsewhere-0123abcd/local"
        self.assertEqual(self.refusal("squeue", env={"GRESLY_QUEUE": str(foreign)}),
                         f"squeue: error: GRESLY_QUEUE={foreign} is not a queue of this machine; "
                         "run 'eval \"$(gresly env)\"' here\n")
        self.assertFalse(foreign.parent.exists())

    def test_a_newer_schema_is_refused(self):
        self.sql("PRAGMA user_version = 99")
        self.assertRegex(self.refusal("squeue"), "^squeue: error: the queue's database has schema version 99, and this")

    def test_a_damaged_database_is_named(self):
        for file in self.queue_folder().glob("queue.db*"):
            file.write_bytes(b"not a database" * 100)
        self.assertEqual(self.refusal("squeue"), "squeue: error: cannot use the queue's database "
                                                 f"{self.queue_folder()}/queue.db: file is not a database\n")


class VersionOne(QueueTest):
    """tests/data/queue-v1.db was written by the first release, and must open in every later one."""

    def setUp(self):
        super().setUp()
        self.enter()
        self.fresh_schema = self.schema()
        for file in self.queue_folder().glob("queue.db*"):
            file.unlink()
        shutil.copy(TESTS / "data/queue-v1.db", self.queue_folder() / "queue.db")
        with contextlib.closing(sqlite3.connect(self.queue_folder() / "queue.db")) as database, database:
            database.execute("UPDATE submissions SET directory = ?", [str(self.folder)])

    def schema(self):
        return self.sql("PRAGMA user_version") + self.sql("SELECT name, sql FROM sqlite_master ORDER BY name")

    def test_once_opened_it_has_the_schema_of_a_new_database(self):
        self.output("squeue")
        self.assertEqual(self.schema(), self.fresh_schema)

    def test_its_history_is_read(self):
        listing = self.output(GRESLY, "sacct", "-nP", "-S", "2000-01-01", "-o",
                              "JobID,JobName,State,ExitCode,AllocTRES")
        self.assertEqual(listing.splitlines(), [
            "1|train|COMPLETED|0:0|billing=2,cpu=2,gres/gpu=2,mem=2G,node=1",
            "1.batch|batch|COMPLETED|0:0|billing=2,cpu=2,gres/gpu=2,mem=2G,node=1",
            "1.0|true|COMPLETED|0:0|billing=2,cpu=2,gres/gpu=2,mem=2G,node=1",
            "2|broken|FAILED|3:0|billing=1,cpu=1,mem=100M,node=1",
            "2.batch|batch|FAILED|3:0|billing=1,cpu=1,mem=100M,node=1",
            "3|cut-off|NODE_FAIL|0:0|billing=1,cpu=1,mem=100M,node=1",
            "3.batch|batch|CANCELLED|0:0|billing=1,cpu=1,mem=100M,node=1",
            "4_[0-1%1]|sweep|PENDING|0:0|",
            "6|report|PENDING|0:0|",
        ])

    def test_its_waiting_jobs_run(self):
        self.output("scontrol", "release", 4)
        self.assertEqual(self.final_state(6), "COMPLETED")
        self.assertEqual([self.read(name) for name in ("slurm-4_0.out", "slurm-4_1.out", "slurm-6.out")],
                         ["task 0 of kept\n", "task 1 of kept\n", "done\n"])
        self.assertEqual(self.submit("true"), "7")


class QueuesSideBySide(QueueTest):
    def test_no_job_overwrites_the_output_of_another(self):
        self.enter()
        self.run_job("echo real")
        write_files(self.folder, {"slurm-2.out": "from the cluster\n"})
        self.rehearse()
        self.assertEqual(self.run_job("echo rehearsed $SLURM_JOB_ID"), "rehearsed 3\n")
        self.assertEqual([self.read("slurm-1.out"), self.read("slurm-2.out")], ["real\n", "from the cluster\n"])

    def test_a_job_of_a_deleted_queue_leaves_the_new_queue_alone(self):
        wait = "touch started-{0}; until [ -e go-{0} ]; do sleep 0.05; done"
        self.rehearse()
        old = self.submit(wait.format("old"), "-o", "old.out")
        self.await_file("started-old")
        supervisor = self.supervisor_of(old)
        shutil.rmtree(self.folder / "state")
        self.rehearse()
        new = self.submit(wait.format("new"), "-o", "new.out")
        self.await_file("started-new")
        write_files(self.folder, {"go-old": ""})
        self.await_true(lambda: not is_alive(supervisor), "the old supervisor's end")
        self.assertEqual(self.show(new), "RUNNING")
        write_files(self.folder, {"go-new": ""})
        self.assertEqual(self.final_state(new), "COMPLETED")

    def test_a_waiting_job_finds_srun_after_gresly_has_moved(self):
        write_files(self.folder / "cluster", ONE_NODE)
        shutil.copy(GRESLY, self.folder / "old-gresly")
        job = self.output("sh", "-ec", 'eval "$(./old-gresly env --cluster cluster)"; '
                                       "sbatch --parsable --hold --wrap 'srun true'").strip()
        (self.folder / "old-gresly").unlink()
        self.rehearse()
        self.output("scontrol", "release", job)
        self.assertEqual(self.final_state(job), "COMPLETED")
