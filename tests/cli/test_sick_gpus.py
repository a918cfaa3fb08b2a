"""What drivers say of their cards, in listings and in the kernel's log."""
from busy_harness import BusyCluster, node
from harness import gresly, gresly_json, write_files

XID = "[ 8211.4] NVRM: Xid (PCI:0000:3b:00): {}, pid=4711, name=python, details\n"
QUERY = "Attached GPUs : 1\nGPU 00000000:3B:00.0\n    Product Name : NVIDIA H100\n    Minor Number : 0\n{}"
ECC = ("    ECC Errors\n        Volatile\n            DRAM Correctable : 90\n            DRAM Uncorrectable : {}\n"
       "        Aggregate\n            DRAM Uncorrectable : 5\n")
ROWS = "    Remapped Rows\n        Uncorrectable Error : 2\n        Pending : {}\n" \
       "        Remapping Failure Occurred : {}\n"
TABLE = ("| NVIDIA-SMI 560.35.03   Driver Version: 560.35.03   CUDA Version: 12.6 |\n"
         "|   0  NVIDIA A100   On  |   00000000:3B:00.0 Off |     {} |\n"
         "| N/A   31C    P0   {} /  300W |   1MiB /  81920MiB |  0%  Default |\n")
XML = ('<?xml version="1.0" ?>\n<nvidia_smi_log><attached_gpus>1</attached_gpus><gpu id="00000000:3B:00.0">'
       "<product_name>NVIDIA H100</product_name><gpu_recovery_action>{}</gpu_recovery_action></gpu></nvidia_smi_log>\n")
CSV = "index, pci.bus_id, ecc.errors.uncorrected.volatile.total\n0, 00000000:3B:00.0, {}\n"
AMD = "GPU: 0\n    ECC:\n        TOTAL_CORRECTABLE_COUNT: 8\n        TOTAL_UNCORRECTABLE_COUNT: {}\n"
AMD_LOG = "[ 77.1] amdgpu 0000:3b:00.0: amdgpu: {} uncorrectable hardware errors detected in umc block\n"
JOB = "#!/bin/sh\n#SBATCH --gres=gpu:1\n#SBATCH --nodelist={}\npython fit.py\n"
ECC_IN_JOB = "RuntimeError: CUDA error: uncorrectable ECC error encountered\n"


class SickGpus(BusyCluster):
    def findings(self, **files):
        write_files(self.folder, files)
        return gresly_json("check", self.folder)["findings"]

    def on_g1(self, text):
        return [(found["rule"], found["severity"], found["certainty"], found["nodes"])
                for found in self.findings(**{"hosts/g1/shown.txt": text})]

    def test_each_form_of_listing(self):
        for sound, sick, severity in (
                (QUERY.format(ECC.format(0)), QUERY.format(ECC.format(2)), "error"),
                (QUERY.format(ROWS.format("No", "No")), QUERY.format(ROWS.format("Yes", "No")), "warning"),
                (QUERY.format(ROWS.format("N/A", "N/A")), QUERY.format(ROWS.format("No", "Yes")), "error"),
                (TABLE.format("0", "43W"), TABLE.format("7", "43W"), "error"),
                (TABLE.format("Off", "43W"), TABLE.format("0", "ERR!"), "warning"),
                (TABLE.format("N/A", "N/A"),
                 TABLE.format("0", "43W") + "WARNING: infoROM is corrupted at gpu 0000:3B:00.0\n", "warning"),
                (XML.format("None"), XML.format("Drain and Reset"), "error"),
                (CSV.format("[N/A]"), CSV.format("[GPU requires reset]"), "error"),
                (CSV.format(0), CSV.format(3), "error"), (AMD.format(0), AMD.format(1), "error")):
            self.assertEqual(self.on_g1(sound), [], sound)
            self.assertEqual(self.on_g1(sick), [("gpu-faulty", severity, "proven", "g1")], sick)

    def test_xids_by_what_they_call_for(self):
        for xid, rule, severity in ((13, "xid-from-program", "note"), (94, "gpu-faulty", "warning"),
                                    (95, "gpu-faulty", "error"), (119, "gpu-faulty", "error")):
            self.assertEqual([found[:2] for found in self.on_g1(XID.format(xid))], [(rule, severity)], xid)
        self.assertEqual(self.on_g1(XID.format(79).replace("details", "GPU has fallen off the bus.")),
                         [("gpu-lost", "error", "likely", "g1")])
        self.assertEqual(self.on_g1(XID.format(45) + XID.format(48)), [("gpu-faulty", "error", "likely", "g1")])
        self.assertEqual(self.on_g1(AMD_LOG.format(2)), [("gpu-faulty", "error", "likely", "g1")])
        self.assertEqual(self.on_g1(XID.format(999)), [])
        self.assertEqual(len(gresly_json("check", self.folder)["unexplained"]), 1)

    def test_what_was_logged_before_the_driver_was_loaded_is_over(self):
        loading = "[ 9.2] NVRM: loading NVIDIA UNIX x86_64 Kernel Module  570.86.15\n"
        self.assertEqual(self.on_g1(XID.format(48) + loading), [])
        self.assertEqual(len(self.on_g1(loading + XID.format(48))), 1)

    def test_the_journal_names_the_node(self):
        line = "Mar 01 10:00:00 g7 kernel: " + XID.format(64).partition("] ")[2]
        self.assertEqual([found["message"] for found in self.findings(**{"journal.txt": line})],
                         ["the GPU at 0000:3b:00.0 of g7 logged Xid 64: bad memory could not be taken out of use"])

    def test_a_job_is_tied_to_the_card_of_its_own_node(self):
        files = {"hosts/g1/shown.txt": TABLE.format(7, "43W"), "slurm-5.out": ECC_IN_JOB}
        [found] = self.findings(**files, **{"job.sh": JOB.format("g1")})
        self.assertEqual((len(found["explains"]), "--exclude=g1" in found["notes"][-1]), (1, True))
        elsewhere = {found["nodes"]: found for found in self.findings(**{"job.sh": JOB.format("g2")})}
        self.assertEqual((elsewhere["g1"]["explains"], "--exclude=g2" in elsewhere["g2"]["notes"][-1]), ([], True))

    def test_a_short_listing_counts_only_from_root(self):
        shown = ('$ sinfo -N -o "%N %T %G"\nNODELIST STATE GRES\ng1 mixed gpu:a100:2\n[{}@g1 ~]{} nvidia-smi -L\n'
                 "GPU 0: NVIDIA A100 (UUID: GPU-0)\n")
        by_root = gresly_json("check", "-", input=shown.format("root", "#"))
        self.assertEqual([(found["rule"], found["certainty"]) for found in by_root["findings"]],
                         [("gpu-lost", "likely")])
        by_user = gresly_json("check", "-", input=shown.format("u1", "$"))
        self.assertEqual((by_user["findings"], len(by_user["unchecked"])), ([], 1))

    def test_status_marks_the_node(self):
        self.lay_out([node("g1"), node("g2")])
        write_files(self.folder, {"hosts/g1/dmesg.txt": XID.format(48), "hosts/g2/dmesg.txt": XID.format(13)})
        self.assertEqual([bool(each["fault"]) for each in gresly_json("status", self.folder)["nodes"]], [True, False])
        self.assertIn("faulty: the GPU at 0000:3b:00.0 of g1 logged Xid 48", gresly("status", self.folder).stdout)
