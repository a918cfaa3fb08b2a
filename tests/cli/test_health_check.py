"""hooks/health-check, with stand-ins for the hardware and for Slurm. tests/live runs it under real Slurm."""
import json
import shutil
import subprocess

from harness import GRESLY, ROOT
from live_harness import StandInHost

HEALTH_CHECK = ROOT / "hooks/health-check"


class HealthCheck(StandInHost):
    def setUp(self):
        super().setUp()
        for name in "grep", "mkdir", "mktemp", "rm", "sed":
            (self.folder / "bin" / name).symlink_to(shutil.which(name))
        self.stand_in("gresly", f'[ "$1" = detect ] && exec cat hardware.json; exec {GRESLY} "$@"')
        self.stand_in("slurmd", "echo slurm 24.11.5")
        self.stand_in("scontrol", "")
        self.put({"etc/slurm.conf": "SlurmctldHost=ctl\nGresTypes=gpu\nSelectType=select/cons_tres\n"
                                    "NodeName=gpu,gpu-1 Gres=gpu:1\nNodeName=gpu-1-big Gres=gpu:2\n"
                                    "PartitionName=all Nodes=ALL\n",
                  "etc/gres.conf": "Name=gpu File=/dev/nvidia0\n"})

    def describe(self, node, gpus, notes=(), **more):
        cards = [{"name": "Tesla T4", "minor": minor} for minor in range(gpus)]
        self.put({"hardware.json": json.dumps({"nodes": {node: {"gpus": cards, **more}}, "notes": notes})})
        self.env["SLURMD_NODENAME"] = node

    def run_here(self, *command):
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, env=self.env, timeout=120)

    def status_on(self, *machine, **more):
        self.describe(*machine, **more)
        return self.run_here("sh", HEALTH_CHECK, "--drain").returncode

    def drains(self):
        return [call.removeprefix("scontrol update ") for call in self.calls() if call.startswith("scontrol update")]

    def test_a_node_is_not_drained_for_one_with_a_longer_name(self):
        self.assertEqual([self.status_on("gpu", 1), self.status_on("gpu-1", 1), self.status_on("gpu-1-big", 2)],
                         [0, 0, 1])
        self.assertEqual([call.split()[0] for call in self.drains()], ["NodeName=gpu-1-big"])

    def test_a_sick_card_drains_only_if_its_reset_cannot_wait(self):
        self.env["SLURMD_NODENAME"] = "gpu"
        for fault, status in (("remap-pending", 0), ("uncorrectable-ecc", 1)):
            card = {"name": "Tesla T4", "minor": 0, "faults": {fault: 1}}
            self.put({"hardware.json": json.dumps({"nodes": {"gpu": {"gpus": [card]}}})})
            self.assertEqual(self.run_here("sh", HEALTH_CHECK, "--drain").returncode, status, fault)
        self.assertRegex("".join(self.drains()), "Reason=gresly: gpu-faulty: GPU 0 of gpu has uncorrectable ECC errors")

    def test_a_reason_that_is_there_stays(self):
        self.stand_in("scontrol", 'echo "   Reason=fan broken [root@2025-01-01T10:00:00]"')
        self.assertEqual((self.status_on("gpu-1-big", 2), self.drains()), (1, []))

    def test_a_driver_that_hangs_drains_and_the_reason_reads_back(self):
        self.assertEqual(self.status_on("gpu", 1, ["NVIDIA's driver did not answer within 20 s"]), 1)
        reason = self.drains()[0].partition("Reason=")[2]
        self.put({"node.txt": "NodeName=gpu CoresPerSocket=1\n   CPUAlloc=0 CPUTot=1\n   Gres=gpu:1\n"
                              f"   State=IDLE+DRAIN ThreadsPerCore=1\n   Reason={reason} [root@2025-01-01T10:00:00]\n"})
        self.assertIn("driver-hangs", self.gresly("check", "node.txt").stdout)

    def test_numa_domains_as_sockets_drain_no_node(self):
        self.put({"etc/slurm.conf": "SlurmctldHost=ctl\nGresTypes=gpu\nSlurmdParameters=numa_node_as_socket\n"
                                    "NodeName=gpu Sockets=8 CoresPerSocket=4 Gres=gpu:1\nPartitionName=all Nodes=ALL\n",
                  "etc/gres.conf": "Name=gpu File=/dev/nvidia0 Cores=4-7\n"})
        self.assertEqual(self.status_on("gpu", 1, sockets=2, cores_per_socket=16, threads_per_core=1), 0)

    def test_the_check_for_nhc_passes_the_reason_on(self):
        script = f'die() {{ echo "die $*"; }}; TIMEOUT=30; . {ROOT}/hooks/gresly.nhc; check_gresly {HEALTH_CHECK}'
        for node, status, said in (("gpu", 0, "^$"), ("gpu-1-big", 1, "^die 1 gresly: gpu-count-mismatch: ")):
            self.describe(node, 1)
            done = self.run_here(shutil.which("bash"), "-c", script)
            self.assertEqual(done.returncode, status)
            self.assertRegex(done.stdout, said)
        self.assertEqual(self.drains(), [])
