"""`gresly plan` as a researcher meets it. GRESLY_REGENERATE=1 rewrites the expected pictures."""
import os
import re
import shlex
import shutil

from harness import TESTS, FolderTest, gresly, gresly_json, write_files

PLANS = TESTS / "data/plans"
# What a user may know of one cluster.
VIEWS = [["--cluster", "cluster", "--slurm", "24.11"], ["--cluster", "unconstrained", "--slurm", "22.05"],
         ["--cluster", "sinfo.txt", "--slurm", "26.05"], ["--slurm", "24.11"]]


def files_in(bundle):
    _, *parts = re.split(r"(?m)^==> (\S+)\n", (PLANS / bundle).read_text())
    return dict(zip(parts[::2], parts[1::2]))


class Plans(FolderTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(PLANS, self.folder, dirs_exist_ok=True)
        shutil.copytree(PLANS / "cluster", self.folder / "unconstrained")
        write_files(self.folder, {**files_in("healthy.txt"), **files_in("faulty.txt"),
                                  "unconstrained/cgroup.conf": "ConstrainCores=yes\n"})

    def plan(self, *words):
        return gresly_json("plan", *words, cwd=self.folder)

    def test_healthy_scripts_get_no_error_or_warning(self):
        scripts = [name for name in files_in("healthy.txt") if name.endswith(".job")]
        self.assertGreater(len(scripts), 100)
        for script in scripts:
            for view in VIEWS:
                with self.subTest(script=script, view=view):
                    plan = self.plan(*view, "sbatch", script)
                    self.assertEqual([f["message"] for f in plan["findings"] if f["severity"] != "note"], [])
                    self.assertEqual({plan["verdict"], *(step["verdict"] for step in plan["steps"])},
                                     {"unknown" if script == "heterogeneous.job" else "starts"})

    def test_pictures(self):
        pictures = sorted((PLANS / "pictures").iterdir())
        self.assertNotEqual(pictures, [])
        for path in pictures:
            command = path.read_text().partition("\n")[0]
            done = gresly(*shlex.split(command)[2:], cwd=self.folder)
            transcript = f"{command}\n{done.stdout}{done.stderr}exit status {done.returncode}\n"
            if os.environ.get("GRESLY_REGENERATE"):
                path.write_text(transcript)
            with self.subTest(path.name):
                self.assertMultiLineEqual(transcript, path.read_text())
                picture = re.split(r"(?m)^(?:error|warning|note)\[", done.stdout)[0].splitlines()
                self.assertLessEqual(max(map(len, picture)), 80)

    def test_json_has_each_rank(self):
        plan = self.plan(*VIEWS[0], "sbatch", "bound-ranks.job")
        self.assertEqual([(node["name"], node["gpus"]) for node in plan["nodes"]], [("a01", [0, 1])])
        self.assertEqual(plan["batch_env"]["CUDA_VISIBLE_DEVICES"], "0,1")
        [step] = plan["steps"]
        self.assertEqual([(rank["gpus"], rank["env"]["CUDA_VISIBLE_DEVICES"], rank["opens"], rank["lacks"])
                          for rank in step["ranks"]], [([0], "0", [0], []), ([1], "0", [], [1])])

    def test_steps_in_the_background_get_different_gpus(self):
        steps = self.plan(*VIEWS[0], "sbatch", "steps-side-by-side.job")["steps"]
        self.assertEqual(sorted(step["ranks"][0]["gpus"] for step in steps), [[0], [1], [2], [3]])

    def test_a_program_is_found_beside_its_script(self):
        write_files(self.folder, {"project/job": "#!/bin/sh\n#SBATCH --gpus=1\npython second.py\n",
                                  "project/second.py": "import torch\ntorch.cuda.set_device(1)\n"})
        [finding] = self.plan(*VIEWS[0], "sbatch", "project/job")["findings"]
        self.assertEqual((finding["rule"], finding["at"][0]["file"]), ("ranks-exceed-gpus", "project/second.py"))
