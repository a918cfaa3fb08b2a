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
                    is_in_parts = script == "heterogeneous.job"
                    self.assertEqual(plan["verdict"], "unknown" if is_in_parts and view is VIEWS[-1] else "starts")
                    for step in plan["steps"]:
                        self.assertEqual(step["verdict"], "unknown" if is_in_parts else "starts")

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

    def write_job(self, directives, body):
        write_files(self.folder, {"job.sh": f"#!/bin/bash\n#SBATCH {directives}\n{body}\n"})

    def picture(self, *words):
        return gresly("plan", *words, cwd=self.folder).stdout

    def test_a_wait_makes_way_for_as_many_steps_as_it_must(self):
        step = "srun --exact -n1 --gres=gpu:1 ./train &"
        for loop, gpus in [(f"while [ $(jobs -r | wc -l) -ge 2 ]; do wait -n; done; {step}", [0, 1, 0, 1]),
                           (f"[ $i -gt 2 ] && wait -n; {step}", [0, 1, 0, 1]),
                           (f"if [ -e data ]; then {step} wait; fi", [0, 0, 0, 0])]:
            self.write_job("-N1 -n2 --gres=gpu:2", f"for i in 1 2 3 4; do {loop}\ndone")
            self.assertEqual([step["ranks"][0]["gpus"][0] for step in self.plan("sbatch", "job.sh")["steps"]], gpus)

    def test_a_loop_is_counted_only_if_each_round_was_followed(self):
        for loop, times in [("for i in {1..5}; do srun ./train; done", "(5 times)"),
                            ("for i in {1..500}; do srun ./train; done", "(repeatedly)"),
                            ("for f in *.csv; do srun ./train & done", "(repeatedly)")]:
            self.write_job("--gres=gpu:1", loop)
            self.assertIn(times, self.picture("sbatch", "job.sh"))

    def test_a_script_that_exits_before_any_step_is_said_to(self):
        self.write_job("--gres=gpu:1", "[ $# = 1 ] || exit 2\n./train $1\nexit")
        self.assertIn("the script exits at job.sh:3", self.picture("sbatch", "job.sh"))
        self.assertNotIn("exits", self.picture("sbatch", "job.sh", "small.yaml"))

    def test_no_cluster_is_made_up_for_a_heterogeneous_job(self):
        self.write_job("-N1\n#SBATCH hetjob\n#SBATCH -N2 --gres=gpu:4", "srun ./read : ./train")
        picture = self.picture("sbatch", "job.sh")
        self.assertIn("heterogeneous", picture)
        self.assertNotIn("smallest", picture)

    def test_no_partition_is_made_up(self):
        write_files(self.folder, {"bare/slurm.conf": "SlurmctldHost=ctl\nGresTypes=gpu\nNodeName=n1 Gres=gpu:2\n"})
        self.write_job("--gres=gpu:1", "./train")
        self.assertIn("starts on 1 node, with", self.picture("--cluster", "bare", "sbatch", "job.sh"))
        self.assertIsNone(self.plan("--cluster", "bare", "sbatch", "job.sh")["partition"])
        self.assertEqual(self.plan("--cluster", "bare", "sbatch", "-p", "big", "job.sh")["partition"], "big")

    def test_a_script_is_not_told_a_made_up_partition(self):
        self.write_job("--gres=gpu:1", '[ "$SLURM_JOB_PARTITION" = big ] || exit 2\nsrun ./train')
        self.assertNotIn("exits", self.picture("sbatch", "job.sh"))
        self.assertIn("the script exits", self.picture("sbatch", "-p", "small", "job.sh"))
