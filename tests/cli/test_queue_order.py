"""Which job starts when, and the Reason of those that wait."""
from queue_harness import IDLE, ONE_NODE, QueueTest


class Order(QueueTest):
    def setUp(self):
        super().setUp()
        self.rehearse()

    def listing(self):
        return self.output("squeue", "-h", "-S", "i", "-o", "%i %t %r").splitlines()

    def test_a_small_job_goes_ahead_only_if_it_delays_nobody(self):
        self.submit(IDLE, "--gpus=2", "-t", 60)
        self.submit(IDLE, "--gpus=4")
        self.submit(IDLE, "--gpus=1")
        self.submit(IDLE, "--gpus=1", "-t", 90)
        self.submit(IDLE, "--gpus=1", "-t", 30)
        self.submit(IDLE)
        self.assertEqual(self.listing(), ["1 R None", "2 PD Resources", "3 PD Priority", "4 PD Priority", "5 R None",
                                          "6 R None"])
        self.output("scancel", 1, 5)
        self.await_file("started-2")
        self.assertEqual(self.listing(), ["2 R None", "3 PD Resources", "4 PD Priority", "6 R None"])

    def test_nothing_goes_ahead_on_the_strength_of_a_job_without_a_limit(self):
        self.submit(IDLE, "--gpus=2")
        self.submit(IDLE, "--gpus=4")
        self.submit(IDLE, "--gpus=1", "-t", 1)
        self.assertEqual(self.listing(), ["1 R None", "2 PD Resources", "3 PD Priority"])

    def test_an_array_is_throttled(self):
        self.submit(IDLE, "--array=0-9%2")
        self.assertEqual(sorted(self.listing()), ["1_0 R None", "1_1 R None", "1_[2-9%2] PD JobArrayTaskLimit"])
        self.output("scancel", "1_[3-4]", "1_0")
        self.await_file("started-3")
        self.assertEqual(sorted(self.listing()), ["1_1 R None", "1_2 R None", "1_[5-9%2] PD JobArrayTaskLimit"])

    def test_dependencies(self):
        first = self.submit("exit 1", "-H", "-J", "one")
        for dependency in "afterok:1", "afternotok:1", "afterany:1", "after:1", "afterok:1?afterany:1", "singleton":
            self.submit("true", "-d", dependency, "-J", "one" if dependency == "singleton" else "other")
        self.submit("true", "-d", "afterok:1", "--kill-on-invalid-dep=yes")
        self.submit("true", "-d", "afterok:8", "--kill-on-invalid-dep=yes")
        self.assertEqual(self.show(6, "%r %E"), "Dependency afterok:1(unfulfilled)?afterany:1(unfulfilled)")
        self.output("scontrol", "release", first)
        self.assertEqual([self.final_state(job) for job in range(3, 10)], ["COMPLETED"] * 5 + ["CANCELLED"] * 2)
        self.assertEqual(self.show(2, "%T %r %E"), "PENDING DependencyNeverSatisfied afterok:1(failed)")

    def test_dependencies_on_an_array(self):
        self.submit("true", "-H", "--array=0-1")
        self.submit("true", "--array=0-1", "-d", "aftercorr:1")
        self.submit("true", "--array=0-1", "-d", "afterok:1")
        self.output("scontrol", "release", "1_1")
        self.assertEqual(self.final_state("3_1"), "COMPLETED")
        self.assertEqual(self.listing(), ["1_0 PD JobHeldUser", "3_0 PD Dependency", "5_[0-1] PD Dependency"])
        self.output("scontrol", "release", 1)
        self.assertEqual(self.final_state("3,5").split(), ["COMPLETED"] * 4)

    def test_a_begin_time_comes_with_no_command_run(self):
        self.submit("true", "--begin=now+1hour")
        self.submit("touch ran", "--begin=now+2")
        self.await_file("ran")
        self.assertEqual(self.show(1, "%T %r"), "PENDING BeginTime")

    def test_a_job_that_ends_schedules_the_cluster_as_it_is_then(self):
        self.submit("touch started; until [ -e go ]; do sleep 0.05; done")
        self.await_file("started")
        self.rehearse({**ONE_NODE, "slurm.conf": ONE_NODE["slurm.conf"] + "PartitionName=new Nodes=g1\n"})
        self.submit("touch ran", "-p", "new", "-d", "afterok:1")
        (self.folder / "go").touch()
        self.await_file("ran")

    def test_a_job_that_can_never_start_blocks_nobody_and_starts_when_the_cluster_changes(self):
        limited = ONE_NODE["slurm.conf"].replace("Default=YES", "Default=YES MaxTime=10")
        self.rehearse({**ONE_NODE, "slurm.conf": limited})
        done = self.call("sbatch", "--gpus=4", "-t", 20, "--wrap", "true")
        self.assertEqual(done.stderr.splitlines()[0],
                         "sbatch: warning: this job will wait for ever, with the reason PartitionTimeLimit")
        self.run_job("true", "--gpus=4")
        self.assertEqual(self.listing(), ["1 PD PartitionTimeLimit"])
        self.rehearse(ONE_NODE)
        self.assertEqual(self.final_state(1), "COMPLETED")
