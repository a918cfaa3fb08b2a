"""Machines and requests as sites have them, beyond the small and regular ones of the corpora."""
import json

from busy_harness import node
from harness import FolderTest, gresly_json, write_files

HEAD = "ClusterName=owl\nSlurmctldHost=ctl\nSelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n" \
       "GresTypes=gpu,mps\n"
PARTITION = "PartitionName=gpu Nodes=ALL Default=YES\n"
AMD_TABLE = ("| BDF                        GPU-Name | Mem-Uti   Temp   UEC       Power-Usage |\n"
             "| 0000:05:00.0    AMD Instinct MI300X | 0 %      42 °C   {}           139/750 W |\n"
             "|   0       0       7        SPX/NPS1 | 0 %        N/A           283/196592 MB |\n")
XPU = ("| 0         | Device Name: Intel(R) Data Center GPU Max 1100      |\n"
       "|           | PCI BDF Address: 0000:18:00.0                       |\n")


class Site(FolderTest):
    def site(self, nodes, gres, settings="", **more):
        write_files(self.folder, {"slurm.conf": f"{HEAD}{settings}{nodes}\n{PARTITION}", "gres.conf": gres, **more})

    def states(self, release="24.11"):
        return [each["state"] for each in gresly_json("nodes", "--slurm", release, self.folder)["nodes"]]

    def plan(self, *options, release="24.11", body="true"):
        return gresly_json("plan", "--slurm", release, "--cluster", self.folder, "sbatch", *options, "--wrap", body)


class Machines(Site):
    def test_links_through_a_switch_are_not_counted(self):
        for link, written, state in (("NV18", 0, "idle"), ("NV18", 18, "drained"), ("NV6", 6, "idle")):
            rows = "".join(f"GPU{row}\t" + "\t".join(" X " if row == column else link for column in range(4)) + "\n"
                           for row in range(4))
            lines = "".join(f"Name=gpu File=/dev/nvidia{row} Links="
                            + ",".join(str(-1 if row == column else written) for column in range(4)) + "\n"
                            for row in range(4))
            self.site("NodeName=g1 Gres=gpu:4", "AutoDetect=nvml\n" + lines,
                      **{"hosts/g1/topo.txt": "\tGPU0\tGPU1\tGPU2\tGPU3\n" + rows})
            self.assertEqual(self.states(), [state], (link, written))

    def test_numa_nodes_as_sockets(self):
        """As real Slurm did with two packages of four cores, and a GPU near one NUMA node."""
        for release, setting, numa_nodes, sockets, state in (
                ("24.11", False, 4, 4, "drained"), ("24.11", True, 4, 2, "idle"), ("24.11", True, 2, 4, "idle"),
                ("26.05", True, 4, 4, "idle"), ("26.05", True, 4, 2, "drained"), ("26.05", True, 2, 4, "drained")):
            machine = {"sockets": 2, "cores_per_socket": 4, "numa_nodes": numa_nodes,
                       "gpus": [{"minor": 0, "name": "NVIDIA A100", "cores": [0, 8 // numa_nodes - 1]}]}
            self.site(f"NodeName=g1 Sockets={sockets} CoresPerSocket={8 // sockets} Gres=gpu:1", "AutoDetect=nvml\n",
                      "SlurmdParameters=numa_node_as_socket\n" * setting,
                      **{"hardware.json": json.dumps({"nodes": {"g1": machine}})})
            self.assertEqual(self.states(release), [state], (release, setting, numa_nodes, sockets))

    def test_efficiency_cores_count_only_where_slurmd_takes_them(self):
        machine = {"sockets": 1, "cores_per_socket": 12, "performance_cores": {"sockets": 1, "cores_per_socket": 4},
                   "gpus": [{"minor": 0, "name": "NVIDIA L4"}]}
        for release, setting, state in (("24.11", "", "drained"), ("22.05", "", "idle"),
                                        ("24.11", "SlurmdParameters=allow_ecores\n", "idle")):
            self.site("NodeName=g1 Sockets=1 CoresPerSocket=12 Gres=gpu:1", "Name=gpu File=/dev/nvidia0\n", setting,
                      **{"hardware.json": json.dumps({"nodes": {"g1": machine}})})
            self.assertEqual(self.states(release), [state], (release, setting))

    def test_a_dynamic_node_is_checked_like_any_other(self):
        for room, states, verdict in ((9, ["idle", "drained"], "unknown"), (1, ["idle"], "rejected")):
            self.site("NodeName=g1 Gres=gpu:a100:2", "Name=gpu Type=a100 File=/dev/nvidia[0-1]\n",
                      f"MaxNodeCount={room}\n", **{"nodes.txt": ""})
            self.assertEqual(self.plan("--gres=gpu:4")["verdict"], verdict)
            write_files(self.folder, {"nodes.txt": node("joined")})
            self.assertEqual(self.states(), states)

    def test_the_listings_of_amd_and_intel(self):
        for text, model in ((AMD_TABLE.format(0), "AMD Instinct MI300X"), (XPU, "Intel(R) Data Center GPU Max 1100"),
                            ('[{"gpu": 0, "bus": {"bdf": "0000:05:00.0"}, "asic": {"market_name": "MI300X"}}]',
                             "MI300X")):
            report = gresly_json("check", "-", input=text)
            self.assertEqual((report["inputs"][0]["summary"], report["findings"]), (f"1 GPU: 1 x {model}", []))
        self.assertEqual(gresly_json("check", "-", input=AMD_TABLE.format(3))["findings"][0]["rule"], "gpu-faulty")

    def test_a_process_sees_several_mig_instances_from_driver_570_on(self):
        for driver, is_faulted in (("565.57", True), ("580.65", False)):
            machine = {"driver_version": driver, "gpus": [{"minor": 0, "name": "NVIDIA A100", "mig": ["3g.20gb"] * 2}]}
            self.site("NodeName=g1 CPUs=8 Gres=gpu:3g.20gb:2", "AutoDetect=nvml\n",
                      **{"hardware.json": json.dumps({"nodes": {"g1": machine}}),
                         "fit.py": "import torch\ntorch.cuda.set_device(1)\n"})
            found = self.plan("--gres=gpu:2", body="python fit.py")["findings"]
            self.assertEqual(any(each["severity"] != "note" for each in found), is_faulted, driver)


class Requests(Site):
    """Each as real Slurm 24.11 did it."""

    def setUp(self):
        super().setUp()
        self.two_nodes()

    def two_nodes(self, flags="", gres=""):
        self.site(f"NodeName=n[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:4{gres}",
                  f"Name=gpu File=/dev/nvidia[0-1] Cores=0-3 {flags}\n"
                  f"Name=gpu File=/dev/nvidia[2-3] Cores=4-7 {flags}\n")

    def test_the_parts_of_a_heterogeneous_job_need_nodes_of_their_own(self):
        plan = self.plan("-N1", "--gres=gpu:1", ":", "-N1", "--gres=gpu:2")
        self.assertEqual((plan["verdict"], "gets n2" in plan["unchecked"][0]["what"]), ("starts", True))
        self.assertEqual(self.plan("-N2", "--gres=gpu:1", ":", "-N1", "--gres=gpu:1")["verdict"], "unknown")

    def test_explicit_gpus_stay_out_of_an_exclusive_job(self):
        self.assertEqual(self.plan("--exclusive")["nodes"][0]["gpus"], [0, 1, 2, 3])
        self.two_nodes("Flags=explicit")
        self.assertEqual(self.plan("--exclusive")["nodes"][0]["gpus"], [])

    def test_accel_bind(self):
        for release, letter, seen in (("24.11", "g", None), ("24.11", "n", "0,1"), ("22.05", "g", "0,1")):
            step = self.plan("-n2", "-N1", "--gres=gpu:2", release=release, body=f"srun --accel-bind={letter} ./a")
            self.assertEqual(step["steps"][0]["ranks"][0]["env"].get("CUDA_VISIBLE_DEVICES"), seen, (release, letter))

    def test_mps_excludes_a_clock_frequency(self):
        self.two_nodes(gres=",mps:400")
        self.assertEqual([self.plan(gres, "--gpu-freq=high")["verdict"] for gres in ("--gres=mps:50", "--gres=gpu:1")],
                         ["rejected", "starts"])

    def test_tasks_with_their_own_gpus_leave_the_next_node_a_whole_core(self):
        self.assertEqual([len(each["gpus"]) for each in self.plan("-N2", "-n4", "--gpus-per-task=1")["nodes"]], [2, 2])
