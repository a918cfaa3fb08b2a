"""`gresly env`, and the queue on this machine's own CPUs and on mock GPUs."""
import os
import sys

from harness import GRESLY
from queue_harness import QueueTest

# In PCI order. CUDA by itself would put the faster card first, and the device files are in a third order.
MIXED = ("gpu 2 0000:10:00.0 GPU-a ff - 0 0 Tesla T4\n"
         "gpu 0 0000:20:00.0 GPU-b ff - 0 0 NVIDIA A100-SXM4-40GB\n"
         "gpu 1 0000:30:00.0 GPU-c ff - 0 0 Tesla T4\n")
SPLIT = ("gpu 0 0000:10:00.0 GPU-a ff - 1 0 NVIDIA A100\nmig 1 0 MIG-x 3g.20gb\nmig 2 0 MIG-y 3g.20gb\n"
         "gpu 1 0000:20:00.0 GPU-b ff - 0 0 NVIDIA A100\n")
DEVICES = 'echo "${CUDA_VISIBLE_DEVICES-unset} ${CUDA_DEVICE_ORDER-unset} ${ROCR_VISIBLE_DEVICES-unset}"'


class Machine(QueueTest):
    def test_a_job_runs_with_no_set_up(self):
        self.assertEqual(self.output(GRESLY, "srun", "printenv", "SLURM_JOB_PARTITION"), "local\n")

    def test_env_switches_between_queues_and_does_not_pile_up(self):
        before = self.env["PATH"]
        self.rehearse()
        self.submit("true", "-H")
        self.enter()
        self.assertEqual(self.env["PATH"], f"{self.queue_folder().parent}/bin:{before}")
        self.assertEqual(self.output("squeue", "-h"), "")

    def test_env_refuses_what_is_no_cluster(self):
        (self.folder / "gres.conf").write_text("Name=gpu File=/dev/nvidia0\n")
        done = self.call(GRESLY, "env", "--cluster", "gres.conf")
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertRegex(done.stderr, "^gresly: the cluster to rehearse has no ")

    def test_a_job_is_bound_to_its_core(self):
        self.enter()
        cores, threads = self.output("sinfo", "-h", "-o", "%Y %Z").split()
        if len(os.sched_getaffinity(0)) < os.cpu_count() or cores == "1":
            self.skipTest("needs a whole machine with two cores")
        report = f"{sys.executable} -c 'import os; print(*os.sched_getaffinity(0), flush=True)'"
        for _ in range(2):
            self.submit(f"srun {report}; sleep 600")
        first, second = (set(self.await_lines(f"slurm-{job}.out", 1)[0].split()) for job in (1, 2))
        self.assertEqual((first & second, max(len(first), len(second)) <= int(threads)), (set(), True))

    def test_numbers_are_in_pci_order_and_cuda_is_told_so(self):
        self.use_mock_gpus(MIXED)
        self.assertEqual(self.output("sinfo", "-h", "-O", "gresused:"), "gpu:t4:0(IDX:N/A),gpu:a100:0(IDX:N/A)\n")
        self.assertEqual(self.run_job(DEVICES, "--gres=gpu:a100:1"), "1 PCI_BUS_ID unset\n")
        self.assertEqual(self.output("srun", "--gres=gpu:t4:2", "sh", "-c", DEVICES), "0,2 PCI_BUS_ID unset\n")

    def test_a_job_that_asks_for_no_gpu_sees_none(self):
        self.use_mock_gpus(MIXED)
        self.assertEqual(self.run_job(DEVICES, env={"CUDA_VISIBLE_DEVICES": "1"}), " PCI_BUS_ID unset\n")

    def test_with_mig_devices_go_by_uuid(self):
        self.use_mock_gpus(SPLIT)
        self.assertEqual(self.run_job(DEVICES, "--gres=gpu:3g.20gb:2"), "MIG-x,MIG-y PCI_BUS_ID unset\n")
        self.assertEqual(self.run_job(DEVICES, "--gres=gpu:a100:1"), "GPU-b PCI_BUS_ID unset\n")

    def test_the_machine_is_detected_once_a_boot(self):
        self.use_mock_gpus(MIXED)
        (self.folder / "nvml.txt").write_text(MIXED.partition("gpu 1")[0])
        self.assertIn("gpu:t4:2", self.output("sinfo", "-h", "-o", "%G"))
        self.sql("UPDATE settings SET value = 'an earlier boot' WHERE name = 'machine-boot'")
        self.assertIn("gpu:t4:1", self.output("sinfo", "-h", "-o", "%G"))

    def test_an_srun_that_waits_follows_a_new_detection(self):
        self.use_mock_gpus(SPLIT)
        waiting = self.start("srun", "--hold", "--gres=gpu:3g.20gb:1", "printenv", "CUDA_VISIBLE_DEVICES")
        self.assertIn("queued and waiting", waiting.stderr.readline())
        (self.folder / "nvml.txt").write_text(SPLIT.replace("MIG-x", "MIG-z"))
        self.enter()
        self.output("scontrol", "release", 1)
        self.assertEqual((waiting.stdout.read(), waiting.wait(60)), ("MIG-z\n", 0))

    def test_too_many_gpus_are_refused_with_the_cause(self):
        self.use_mock_gpus(MIXED)
        lines = self.refusal("sbatch", "--gres=gpu:4", "--wrap", "true").splitlines()
        self.assertEqual(lines[0],
                         "sbatch: error: Batch job submission failed: Requested node configuration is not available")
        self.assertRegex(lines[1], r"^error\[.*\b3\b")

    def test_what_only_a_cluster_has_is_refused_by_name(self):
        self.enter()
        self.assertEqual(self.refusal("srun", "--mpi=pmi2", "--licenses=x", "true"),
                         "srun: error: the local queue does not support --mpi or --licenses\n")
