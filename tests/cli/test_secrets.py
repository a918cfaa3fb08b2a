"""No secret reaches anything that gresly prints."""
from harness import FolderTest, gresly, write_files

SECRET = "hunter2"
FILES = {
    # The fault is on the line that holds the secret.
    "slurm.conf": f"SlurmctldHost=head\nSelectType=select/cons_tres\nAccountingStoragePass={SECRET} GresType=gpu\n"
                  "NodeName=g1 CPUs=4 Gres=gpu:1\nPartitionName=all Nodes=ALL Default=YES\n",
    "gres.conf": "Name=gpu File=/dev/nvidia0\n",
    "job.sh": f"#!/bin/sh\n#SBATCH --gpus=1\nHF_TOKEN={SECRET} CUDA_VISIBLE_DEVICES=3 python train.py "
              f"--api-key {SECRET}\n",
    "slurmctld.log": f"[2025-01-01T10:00:00.000] fatal: cannot reach https://slurm:{SECRET}@db/jobs\n",
}


class Secrets(FolderTest):
    def test_in_every_format(self):
        write_files(self.folder, FILES)
        commands = [["check", "--format", name, "."] for name in ("text", "json", "gcc", "github", "sarif")]
        commands += [["check", "--diff", "."], ["nodes", "."], ["plan", "sbatch", "job.sh"],
                     ["plan", "--format", "json", "sbatch", "job.sh"], ["check", "job.sh"], ["check", "slurmctld.log"]]
        for command in commands:
            with self.subTest(command=command):
                done = gresly(command[0], "--slurm", "24.11", *command[1:], cwd=self.folder)
                self.assertIn(done.returncode, (0, 1), done.stderr)
                self.assertNotIn(SECRET, done.stdout + done.stderr)
        self.assertIn("AccountingStoragePass=", gresly("check", "--slurm", "24.11", self.folder).stdout)

    def test_a_fix_keeps_the_secret_in_its_file(self):
        write_files(self.folder, {"slurm.conf": FILES["slurm.conf"].replace(" GresType=gpu", ""),
                                  "gres.conf": FILES["gres.conf"]})
        gresly("check", "--fix", "--slurm", "24.11", self.folder)
        self.assertRegex((self.folder / "slurm.conf").read_text(),
                         f"(?s)AccountingStoragePass={SECRET}\n.*GresTypes=gpu")
