"""--help, the man page, completion and the manual agree on the commands and options."""
import re
import subprocess
import unittest

from harness import GRESLY, ROOT, gresly

COMMANDS = ["check", "nodes", "plan", "status", "diff", "explain", "detect", "collect", "env"]
QUEUE_COMMANDS = ["sbatch", "srun", "squeue", "scancel", "sinfo", "scontrol", "sacct"]


def completions(*words):
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
              '_gresly "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
    return subprocess.run(["bash", "-c", script, ROOT / "packaging/gresly.bash", GRESLY, *words],
                          capture_output=True, text=True).stdout.split()


class Help(unittest.TestCase):
    def test_each_commands_help_has_an_example(self):
        for command in COMMANDS + QUEUE_COMMANDS:
            done = gresly(command, "--help")
            self.assertEqual(done.returncode, 0, command)
            self.assertRegex(done.stdout, rf"(?s)Examples?:.*{command}")

    def test_the_man_page_and_the_manual_name_every_option(self):
        man_page = (ROOT / "packaging/gresly.1").read_text().replace("\\-", "-")
        manual = (ROOT / "docs/commands.md").read_text()
        for command in COMMANDS:
            for option in re.findall(r"--[a-z][a-z-]+", gresly(command, "--help").stdout):
                self.assertIn(option, man_page)
                self.assertIn(option, manual)

    def test_completion(self):
        self.assertEqual(completions(""), COMMANDS + QUEUE_COMMANDS)
        self.assertEqual(completions("check", "--up"), ["--upgrade-to"])
        self.assertEqual(completions("detect", "--format", ""), ["text", "json", "conf"])
        self.assertEqual(completions("explain", "gpu-los"), ["gpu-lost"])
