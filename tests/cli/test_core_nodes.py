"""core-4 and core-5 get their answers with other names, counts, option orders and file names, and fixes end them."""
import random
import tempfile
import unittest
from pathlib import Path

from harness import gresly, gresly_json, write_files

VARIATIONS = 25
RELEASES = ["19.05.5", "20.11.4", "22.05.8", "23.11.10", "24.11.5", "26.05.1"]


class Cluster:
    """One GPU node and a login node, spelt at random."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.release = chance.choice(RELEASES)
        self.node = chance.choice(["gn", "dgx-", "r2u", "Tesla"]) + chance.choice(["7", "03", "112"])
        self.login = chance.choice(["head", "submit-1", "fe01"])
        self.gpus, self.cores = chance.choice([1, 2, 3, 4, 8]), chance.choice([4, 10, 16])
        usual = chance.random() < 0.4
        self.slurm_conf = "slurm.conf" if usual else chance.choice(["main.txt", "slurm.conf.orig", "etc/scheduler"])
        self.gres_conf = "gres.conf" if usual else chance.choice(["devices.txt", "gres.conf.orig", "etc/resources"])
        self.log = chance.choice(["slurmd.log", "node-output.txt", "log/messages"])

    def line(self, head, *settings):
        pairs = [head, *self.chance.sample(settings, len(settings))]
        case, gap = self.chance.choice([str, str.lower]), self.chance.choice([" ", "\t", "  "])
        return gap.join(f"{case(key)}={value}" for key, value in pairs)

    def configuration(self, node_line):
        """The text of slurm.conf, and the number of the node's line."""
        lines = ["ClusterName=site", f"SlurmctldHost={self.login}", "SelectType=select/cons_tres", "GresTypes=gpu",
                 "SelectTypeParameters=CR_Core", "NodeName=cpu[1-3] CPUs=8", "PartitionName=all Nodes=ALL Default=YES",
                 node_line]
        self.chance.shuffle(lines)
        return "\n".join(lines) + "\n", lines.index(node_line) + 1


def login_node_named(cluster):
    """core-4: its files, and the rule and place of the finding."""
    text, _ = cluster.configuration(cluster.line(
        ("NodeName", cluster.node), ("Gres", f"gpu:{cluster.gpus}"), ("Sockets", 1), ("ThreadsPerCore", 2),
        ("CoresPerSocket", cluster.cores)))
    files = cluster.chance.choice([range(cluster.gpus), [f"[0-{cluster.gpus - 1}]"]])
    affinity = (cluster.chance.choice(["CPUs", "Cores"]), f"0-{cluster.cores * cluster.chance.choice([1, 2]) - 1}")
    lines = [cluster.line(("NodeName", cluster.login), ("Name", "gpu"), ("File", f"/dev/nvidia{file}"), affinity)
             for file in files]
    comments = cluster.chance.randrange(3)
    return {
        cluster.slurm_conf: text,
        cluster.gres_conf: "# GPUs\n" * comments + "\n".join(lines) + "\n",
        cluster.log: f"[2024-02-01T08:00:00.000] slurmd version {cluster.release} started\n",
        "asked.txt": "$ sinfo -R\nREASON               USER      TIMESTAMP           NODELIST\n"
                     f"gres/gpu count repor slurm     2024-02-01T08:00:01 {cluster.node}\n",
    }, ("gres-conf-misses-node", cluster.gres_conf, comments + 1)


def gres_undeclared(cluster):
    """core-5, in the same form."""
    text, line = cluster.configuration(cluster.line(
        ("NodeName", cluster.node), ("Sockets", 1), ("CoresPerSocket", cluster.cores), ("State", "UNKNOWN")))
    model = cluster.chance.choice(["tesla_t4", "nvidia_rtx_a6000", "geforce_gtx_1080_ti"])
    log = ["error: _nvml_get_mem_freqs: Failed to get supported memory frequencies for the GPU : Not Supported",
           f"gpu/nvml: _get_system_gpu_list_nvml: {cluster.gpus} GPU system device(s) detected",
           "gres/gpu: _normalize_gres_conf: WARNING: The following autodetected GPUs are being ignored:"]
    for gpu in range(cluster.gpus):
        links = ",".join("-1" if peer == gpu else "0" for peer in range(cluster.gpus))
        log.append(f"    GRES[gpu] Type:{model} Count:1 Cores({cluster.cores}):0-{cluster.cores - 1}  Links:{links} "
                   f"Flags:HAS_FILE,HAS_TYPE File:/dev/nvidia{gpu}")
    log.append(f"slurmd version {cluster.release} started")
    return {
        cluster.slurm_conf: text,
        cluster.gres_conf: cluster.line(("AutoDetect", "nvml")) + "\n",
        f"hosts/{cluster.node}/{cluster.log}": "".join(f"[2024-02-01T08:00:00.000] {entry}\n" for entry in log),
        "asked.txt": f"$ srun {cluster.chance.choice(['--gpus=1', '-G 1', '--gres=gpu:1'])} nvidia-smi\n"
                     "srun: error: Unable to allocate resources: Requested node configuration is not available\n",
    }, ("node-gres-undeclared", cluster.slurm_conf, line)


class CoreNodeFaults(unittest.TestCase):
    def vary(self, make_case, notes=()):
        for seed in range(VARIATIONS):
            cluster = Cluster(seed)
            files, expected = make_case(cluster)
            with self.subTest(seed=seed), tempfile.TemporaryDirectory() as folder:
                write_files(folder, files)
                findings = gresly_json("check", ".", cwd=folder)["findings"]
                first = findings[0]
                self.assertEqual((first["rule"], first["at"][0]["file"], first["at"][0]["line"]), expected)
                self.assertEqual((first["severity"], first["nodes"]), ("error", cluster.node))
                self.assertIn("asked.txt", [span["file"] for span in first["explains"]])
                self.assertLessEqual(set(notes), {each["rule"] for each in findings if each["severity"] == "note"})
                self.assert_fix_ends_it(cluster, Path(folder))

    def assert_fix_ends_it(self, cluster, folder):
        self.assertEqual(gresly("check", "--fix", "--strict", ".", cwd=folder).returncode, 0)
        mended = ["--slurm", cluster.release, cluster.slurm_conf, cluster.gres_conf]
        findings = gresly_json("check", *mended, cwd=folder)["findings"]
        self.assertEqual([each["rule"] for each in findings if each["severity"] != "note"], [])
        node = next(n for n in gresly_json("nodes", *mended, cwd=folder)["nodes"] if n["name"] == cluster.node)
        self.assertEqual((node["state"], len(node["gpus"])), ("idle", cluster.gpus))

    def test_gres_conf_names_the_login_node(self):
        self.vary(login_node_named)

    def test_detected_gpus_are_not_declared(self):
        self.vary(gres_undeclared, notes=["harmless-message"])
