"""Replays a capture of a real machine: one NVIDIA H200 with driver 580 in a virtual machine.

hardware.json and detect.conf are what `gresly detect` printed there, through the real NVML. The numbers that identify
the card are replaced.
"""
import json
import os

from harness import TESTS, FolderTest, gresly, gresly_json, write_files

CAPTURE = TESTS / "data/h200"
GPU_LISTINGS = ["nvidia-smi.txt", "nvidia-smi-L.txt", "nvidia-smi-q.txt", "nvidia-smi-q.xml", "nvidia-smi.csv",
                "proc-nvidia.txt"]


class RealGpu(FolderTest):
    def test_proc_and_sysfs_give_what_nvml_gave(self):
        write_files(self.folder, {**json.loads((CAPTURE / "system-files.json").read_text()), "dev/nvidia0": "",
                                  # An empty library hides the one of a machine that has a GPU.
                                  "libnvidia-ml.so.1": ""})
        done = gresly("detect", "--root", self.folder, "--format", "json", env={
            **os.environ, "HWLOC_SYNTHETIC": "pack:1 core:16 pu:1", "LD_LIBRARY_PATH": str(self.folder)})
        [found] = json.loads(done.stdout)["nodes"]["vm"]["gpus"]
        [real] = json.loads((CAPTURE / "hardware.json").read_text())["nodes"]["vm"]["gpus"]
        del real["memory_mb"]
        self.assertEqual(found, real)

    def test_each_listing_shows_the_card(self):
        for name in GPU_LISTINGS:
            [read] = gresly_json("check", CAPTURE / "listings" / name)["inputs"]
            self.assertRegex(read["summary"], r"^1 GPU: 1 x NVIDIA H200\b", name)

    def test_the_lines_that_detect_wrote_fit_the_listings(self):
        node_lines, gres_lines = (CAPTURE / "detect.conf").read_text().split("# gres.conf\n")
        write_files(self.folder / "hosts/vm", {path.name: path.read_bytes() for path in CAPTURE.glob("listings/*")})

        def problems(gres_conf):
            write_files(self.folder, {"gres.conf": gres_conf,
                                      "slurm.conf": f"SlurmctldHost=ctl\n{node_lines}PartitionName=all Nodes=vm\n"})
            findings = gresly_json("check", "--slurm", "24.11", self.folder)["findings"]
            return [finding["rule"] for finding in findings if finding["severity"] != "note"]

        self.assertEqual(problems(gres_lines), [])
        self.assertEqual(problems(gres_lines.replace("nvidia0", "nvidia1")), ["device-file-missing"])
