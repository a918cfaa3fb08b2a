"""The local queue on file systems that only root can mount, each in a mount namespace of its own."""

from harness import GRESLY
from queue_harness import QueueTest


class Disks(QueueTest):
    def run_on(self, mount, script):
        (self.folder / "state").mkdir()
        return self.output("unshare", "--mount", "sh", "-ec",
                           f'mount {mount} none state; eval "$("$0" env)"; exec 2>&1; {script}', GRESLY)

    def test_a_full_disk_refuses_new_jobs_and_keeps_the_outcome_of_a_running_one(self):
        lines = self.run_on("-t tmpfs -o size=4m", """
            sbatch --parsable --wrap 'touch started; until [ -e go ]; do sleep 0.05; done; touch ended; exit 3'
            until [ -e started ]; do sleep 0.05; done
            cat /dev/zero >state/filler 2>/dev/null || true
            sbatch --wrap true || echo "status $?"
            touch go
            until [ -e ended ]; do sleep 0.05; done
            squeue -h -o %T
            rm state/filler
            while [ "$(squeue -h)" ]; do sleep 0.05; done
            sacct -nXP -o JobID,State,ExitCode""").splitlines()
        self.assertRegex(lines.pop(1), r"^sbatch: error: cannot use the queue's database \S+: the disk is full$")
        self.assertEqual(lines, ["1", "status 1", "RUNNING", "1|FAILED|3:0"])

    def test_on_a_full_disk_a_job_runs_steps_and_can_be_cancelled(self):
        lines = self.run_on("-t tmpfs -o size=4m", """
            sbatch --quiet --wrap 'touch started; until [ -e go ]; do sleep 0.05; done; srun touch stepped; sleep 600'
            until [ -e started ]; do sleep 0.05; done
            cat /dev/zero >state/filler 2>/dev/null || true
            touch go
            until [ -e stepped ]; do sleep 0.05; done
            scancel 1
            rm state/filler
            while [ "$(squeue -h)" ]; do sleep 0.05; done
            sacct -nP -o JobID,State""").splitlines()
        self.assertRegex(lines[0], r"^1\|CANCELLED")
        self.assertIn("1.0", [line.split("|")[0] for line in lines])

    def test_a_file_system_that_is_not_known_to_be_local_gets_no_shared_memory(self):
        self.assertEqual(self.run_on("-t ramfs", """
            sbatch --wait --quiet --array=1-6 --wrap 'srun true'
            sacct -nXP -o State | uniq
            cd state/gresly/*/local && echo queue.db*"""), "COMPLETED\nqueue.db queue.db-journal\n")
