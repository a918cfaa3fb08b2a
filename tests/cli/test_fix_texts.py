"""Fixes for other programs' options agree with those programs' manuals."""
from harness import FolderTest, gresly_json, write_files

SLURM_CONF = ("SlurmctldHost=head\nSelectType=select/cons_tres\nSelectTypeParameters=CR_Core\nGresTypes=gpu\n"
              "ProctrackType=proctrack/cgroup\nTaskPlugin=task/cgroup\nNodeName=g1 CPUs=16 Gres=gpu:{}:4\n"
              "PartitionName=all Nodes=ALL Default=YES\n")


class FixTexts(FolderTest):
    def fix(self, rule, script, model="a100", confined="yes", **more):
        write_files(self.folder, {
            "slurm.conf": SLURM_CONF.format(model), "gres.conf": f"Name=gpu Type={model} File=/dev/nvidia[0-3]\n",
            "cgroup.conf": f"ConstrainDevices={confined}\n", "job.sh": f"#!/bin/bash\n{script}\n",
            "slurm-7.out": "RuntimeError: No CUDA GPUs are available\n", **more})
        findings = gresly_json("check", "--slurm", "24.11", self.folder)["findings"]
        return "".join(edit["new"] for found in findings if found["rule"] == rule for edit in found["fix"]["edits"])

    def test_docker_gets_the_nodes_own_names_of_the_gpus(self):
        script = "#SBATCH --gpus=1\ndocker run --rm image python train.py"
        self.assertIn("--query-gpu=uuid", self.fix("container-without-gpu", script))
        self.assertIn("device=$SLURM_JOB_GPUS", self.fix("container-without-gpu", script, confined="no"))

    def test_apptainer_gets_the_option_of_the_gpus_vendor(self):
        script = "#SBATCH --gpus=1\napptainer exec image.sif python train.py"
        self.assertEqual([self.fix("container-without-gpu", script, model) for model in ("a100", "mi250")],
                         [" --nv", " --rocm"])

    def test_lightning_gets_tasks_per_node(self):
        program = "import lightning as L\ntrainer = L.Trainer(accelerator='gpu', devices=4, strategy='ddp')\n"
        script = "#SBATCH --nodes=1\n#SBATCH --ntasks=1\n#SBATCH --gres=gpu:4\nsrun python train.py"
        self.assertIn("--ntasks-per-node=4",
                      self.fix("task-count-mismatch", script, **{"train.py": program, "slurm-7.out": ""}))
