"""`--fix` and `--diff` change what they say and nothing else."""
import os
import resource
import shutil
import signal
import subprocess

from harness import GRESLY, ROOT, FolderTest, gresly, gresly_json

WRONG = b"# caf\xe9\r\nNodeName=gpu1  Name=gpu\tType=a100 File=/dev/nvidia[0-1] # kept\r\n# no final newline"
RIGHT = WRONG.replace(b"gpu1 ", b"gpu01 ")


class Fix(FolderTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "examples/drained-node", self.folder, dirs_exist_ok=True)
        self.gres = self.folder / "gres.conf"
        self.gres.write_bytes(WRONG)

    def check(self, *args, **how):
        return gresly("check", *args, ".", cwd=self.folder, **how)

    def test_no_other_byte_changes_and_a_second_run_changes_nothing(self):
        done = self.check("--fix")
        self.assertEqual((done.returncode, self.gres.read_bytes()), (0, RIGHT))
        self.assertIn("gresly: wrote gres.conf\n", done.stderr)
        self.assertIn("no problems found", done.stdout)
        self.assertEqual(self.check("--fix").stderr, "gresly: no safe fix applies, so nothing was changed\n")

    def test_mode_owner_and_links_are_kept(self):
        target = self.folder / ".store/gres"
        target.parent.mkdir()
        self.gres.rename(target)
        self.gres.symlink_to(target)
        target.chmod(0o640)
        if os.geteuid() == 0:
            os.chown(target, 1234, 5678)
        before = target.stat()
        self.check("--fix")
        after = target.stat()
        self.assertTrue(self.gres.is_symlink())
        self.assertEqual(target.read_bytes(), RIGHT)
        self.assertEqual((after.st_mode, after.st_uid, after.st_gid), (before.st_mode, before.st_uid, before.st_gid))

    def test_a_write_that_fails_leaves_the_old_file_and_no_litter(self):
        def fill_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

        names = sorted(os.listdir(self.folder))
        done = self.check("--fix", preexec_fn=fill_disk)
        self.assertEqual((done.returncode, done.stderr), (2, "gresly: cannot write gres.conf: File too large\n"))
        self.assertEqual((self.gres.read_bytes(), sorted(os.listdir(self.folder))), (WRONG, names))

    def test_a_kill_in_mid_write_leaves_the_old_file(self):
        done = self.check("--fix", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)))
        self.assertEqual((done.returncode, self.gres.read_bytes()), (-signal.SIGXFSZ, WRONG))

    def test_the_patch_does_what_fix_does_and_writes_nothing_itself(self):
        patch = subprocess.run([GRESLY, "check", "--diff", "."], cwd=self.folder,
                               capture_output=True)
        self.assertEqual((patch.returncode, self.gres.read_bytes()), (1, WRONG))
        subprocess.run(["patch", "--binary", "--quiet", "-p0"], input=patch.stdout, cwd=self.folder, check=True)
        self.assertEqual(self.gres.read_bytes(), RIGHT)

    def test_the_reports_edit_names_the_old_and_new_text(self):
        fix = gresly_json("check", ".", cwd=self.folder)["findings"][0]["fix"]
        self.assertEqual(fix["edits"], [{"file": "gres.conf", "line": 2, "column": 10, "old": "gpu1", "new": "gpu01"}])

    def test_an_ignored_rule_is_neither_reported_nor_fixed(self):
        done = self.check("--fix", "--ignore", "gres-conf-misses-node")
        self.assertEqual((done.returncode, self.gres.read_bytes()), (0, WRONG))

    def test_an_ignore_comment_holds_for_its_line_or_from_its_own_line_on(self):
        line, comment = "NodeName=gpu1 Name=gpu Type=a100 File=/dev/nvidia[0-1]", "# gresly: ignore "
        for text, status in ((f"{line} {comment}gres-conf-misses-node\n", 0),
                             (f"{comment}gpu-lost, gres-conf-misses-node\n\n{line}\n", 0),
                             (f"{line}\n{comment}gres-conf-misses-node\n", 1),
                             (f"{line} {comment}gpu-lost\n", 1)):
            self.gres.write_text(text)
            self.assertEqual(self.check().returncode, status, text)
