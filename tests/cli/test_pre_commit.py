"""The command and the file pattern of hooks/pre-commit-config.yaml."""
import re
import shlex

from harness import ROOT, FolderTest, gresly, write_files

HOOK = dict(re.findall(r"(?m)^ +(entry|files): '?(.*?)'?$", (ROOT / "hooks/pre-commit-config.yaml").read_text()))


class PreCommit(FolderTest):
    def test_it_stops_only_a_broken_tree(self):
        program, *arguments = shlex.split(HOOK["entry"])
        self.assertEqual(program, "gresly")
        write_files(self.folder, {"README.md": "Our cluster.\n", ".pre-commit-config.yaml": "repos: []\n",
                                  "etc/slurm.conf": "SlurmctldHost=c\nGresTypes=gpu\nSelectType=select/cons_tres\n"
                                                    "NodeName=g1 Gres=gpu:1\nPartitionName=p Nodes=g1\n"})
        for node, status in (("g1", 0), ("g2", 1)):
            write_files(self.folder, {"etc/gres.conf": f"NodeName={node} Name=gpu File=/dev/nvidia0\n"})
            done = gresly(*arguments, cwd=self.folder)
            self.assertEqual(done.returncode, status, done.stdout)
        self.assertRegex(done.stdout, r"^etc/gres.conf:1:\d+: error: ")

    def test_it_runs_for_the_files_that_gresly_reads(self):
        names = ["etc/gres.conf", "jobs/train.sbatch", "hardware.json", "README.md"]
        self.assertEqual([name for name in names if re.search(HOOK["files"], name)], names[:3])
