"""Runs the console blocks of the README, the guides and the runbooks, and follows their links."""
import os
import re
import shutil
import subprocess

from harness import GRESLY, ROOT, FolderTest, gresly

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("docs/runbooks/*.md"))]
END = "--- end of a command's output ---"


def transcript_of(page):
    """Each command of the page's console blocks, with the output shown for it."""
    text = "".join(re.findall(r"(?ms)^```console\n(.*?)^```$", page.read_text()))
    return re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text)


def pattern_of(output):
    """A line of three dots stands for any lines."""
    return "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + r" *\n" for line in output.splitlines())


def anchors_of(page):
    """The page's headings, as GitHub names them in links."""
    text = re.sub(r"(?ms)^```.*?^```$", "", page.read_text())
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in re.findall(r"(?m)^#+ (.*)", text)]


class Manual(FolderTest):
    maxDiff = None

    def outputs_of(self, commands, home):
        """Runs them in one shell, beside a copy of the examples."""
        shutil.copytree(ROOT / "examples", home / "examples")
        (home / "bin").mkdir()
        (home / "bin/gresly").symlink_to(GRESLY)
        script = "".join(f'{command}\necho "{END}"\n' for command in commands)
        environment = {"PATH": f"{home / 'bin'}:{os.defpath}", "HOME": str(home), "XDG_STATE_HOME": str(home / "state")}
        done = subprocess.run(["bash", "-c", script], cwd=home, env=environment, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300)
        return done.stdout.split(END + "\n")[:-1]

    def test_commands_print_what_the_pages_show(self):
        self.assertNotEqual(transcript_of(ROOT / "README.md"), [])
        for page in PAGES:
            transcript = transcript_of(page)
            outputs = self.outputs_of([command for command, _ in transcript], self.folder / page.relative_to(ROOT))
            for (command, shown), printed in zip(transcript, outputs, strict=True):
                with self.subTest(page=page.name, command=command):
                    if not re.fullmatch(pattern_of(shown), printed):
                        self.assertMultiLineEqual(printed, shown)

    def test_the_index_of_messages_is_current(self):
        self.assertEqual((ROOT / "docs/messages.md").read_text(), gresly("explain", "--messages").stdout)

    def test_links_lead_to_files_and_headings(self):
        for page in [*PAGES, *ROOT.glob("docs/rules/*.md")]:
            prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text())
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))
