"""hooks/health-check, with stand-ins for the hardware and for Slurm. tests/live runs it under real Slurm."""
import json
import shutil
import subprocess

from harness import GRESLY, ROOT
from live_harness import StandInHost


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

    def status_on(self, node, gpus):
        cards = [{"name": "Tesla T4", "minor": minor} for minor in range(gpus)]
        self.put({"hardware.json": json.dumps({"nodes": {node: {"gpus": cards}}})})
        return subprocess.run(["sh", ROOT / "hooks/health-check", "--drain"], cwd=self.folder, capture_output=True,
                              env={**self.env, "SLURMD_NODENAME": node}, timeout=120).returncode

    def test_a_node_is_not_drained_for_one_with_a_longer_name(self):
        self.assertEqual([self.status_on("gpu", 1), self.status_on("gpu-1", 1), self.status_on("gpu-1-big", 2)],
                         [0, 0, 1])
        self.assertEqual([call.split()[2] for call in self.calls() if call.startswith("scontrol")],
                         ["NodeName=gpu-1-big"])
