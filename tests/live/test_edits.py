"""A sample of what compare_edits.py measures."""
import subprocess
import sys
import unittest

from harness import TESTS


class Edits(unittest.TestCase):
    def test_diff_names_the_jobs_that_real_slurm_kills(self):
        done = subprocess.run([sys.executable, TESTS / "live/compare_edits.py", "--slurm=24.11", "--count=6",
                               "--only=fewer", "--min=80"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r" 0 of [1-9]\d* killed jobs were missed")
