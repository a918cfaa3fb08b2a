"""A log too large to hold is streamed, and keeps its line numbers and its order of events."""
import gzip
import shutil

from harness import ROOT, FolderTest, gresly_json, write_files

START = "[2026-03-02T09:00:00.000] slurmctld version 24.11.5 started on cluster demo\n"
DRAIN = ("[2026-03-02T09:00:01.000] error: Setting node gpu01 state to INVAL with reason:"
         "gres/gpu count reported lower than configured (0 < 2)\n")
CHATTER_LINES = 40_000
CHATTER = "".join(f"[2026-03-02T09:00:02.000] _job_complete: JobId={job} done\n" for job in range(CHATTER_LINES))


class LargeLogs(FolderTest):
    def setUp(self):
        super().setUp()
        for name in ("slurm.conf", "gres.conf"):
            shutil.copy(ROOT / "examples/drained-node" / name, self.folder)

    def explained(self, name, content):
        write_files(self.folder, {name: content})
        result = gresly_json("check", "slurm.conf", "gres.conf", name, cwd=self.folder)
        self.assertEqual(result["slurm"], "24.11")
        return [place["line"] for finding in result["findings"] for place in finding["explains"]]

    def test_a_symptom_keeps_the_number_of_its_latest_line(self):
        log = START + DRAIN + CHATTER + DRAIN + CHATTER
        self.assertEqual(self.explained("slurmctld.log", log), [CHATTER_LINES + 3])
        self.assertEqual(self.explained("slurmctld.log.gz", gzip.compress(log.encode())), [CHATTER_LINES + 3])

    def test_a_symptom_before_the_latest_start_is_over(self):
        restart = START.replace("09:00:00", "09:00:03")
        self.assertEqual(self.explained("slurmctld.log", START + DRAIN + CHATTER + restart + CHATTER), [])
