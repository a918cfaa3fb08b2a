"""An ordinary user asks real Slurm, with slurmdbd, why jobs wait."""
import json
import unittest

from harness import TESTS, gresly_json
from running_cluster import run_steps

EXAMPLE = TESTS / "lab/example-busy"
STEPS = """
now='gresly plan --now --format json sbatch'
step status as bob gresly status --format json
step over-limit as alice $now --gres=gpu:1 job.sh
step fits as bob $now --gres=gpu:2 job.sh
job=$(as alice sbatch --parsable --gres=gpu:1 job.sh); await $job QOSMax
step pends as alice gresly check --format json --job $job
step collect as bob sh -c 'gresly collect saved && gresly check --format json --job '$job' saved'
step real as bob srun --gres=gpu:2 hostname
step json as bob sh -c 'scontrol show config; for it in node partition job reservation; do
    echo "$ scontrol -d show $it --json"; scontrol -d show $it --json; done; for it in qos assoc; do
    echo "$ sacctmgr show $it --json"; sacctmgr show $it --json; done'
"""


class Busy:
    @classmethod
    def setUpClass(cls):
        files = {path.name: path.read_text() for path in EXAMPLE.iterdir()}
        cls.steps = run_steps(cls.release, files, json.loads(files["hardware.json"]), STEPS)

    def report(self, step):
        return json.loads(self.steps[step].stdout)

    def test_status(self):
        self.assertEqual([[gpu["jobs"] for gpu in each["gpus"]] for each in self.report("status")["nodes"]],
                         [[["1"], ["1"]], [[], []]])

    def test_a_limit_holds_back_its_user_and_no_other(self):
        self.assertEqual(self.report("over-limit")["slurm_message"], "QOSMaxGRESPerUser")
        self.assertEqual([each["name"] for each in self.report("fits")["nodes"]], self.steps["real"].stdout.split())

    def test_a_job_that_pends_is_explained_live_and_from_a_folder(self):
        for step in ("pends", "collect"):
            self.assertEqual([(found["wait"]["cause"], found["wait"]["jobs"]) for found in
                              self.report(step)["findings"]], [("limit", ["1"])], step)


class Slurm2205(Busy, unittest.TestCase):
    release = "22.05"


class Slurm2411(Busy, unittest.TestCase):
    release = "24.11"

    def test_json_listings_give_the_same_answer(self):
        saved = "$ scontrol show config\n" + self.steps["json"].stdout
        plan = gresly_json("plan", "--now", "--user", "alice", "--cluster", "-", "sbatch", "--gres=gpu:1",
                           "--wrap=true", input=saved)
        self.assertEqual((plan["slurm_message"], plan["wait"]["jobs"]), ("QOSMaxGRESPerUser", ["1"]))
