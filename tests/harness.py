"""What the tests that run the binary have in common."""
import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent
GRESLY = str(Path(os.environ.get("GRESLY") or ROOT / "build/gresly").resolve())
LAB = TESTS / "lab/slurm_lab.py"

# A shell's background job and nohup ignore these, and so would every program that a test starts and then signals.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def gresly(*args, **how):
    """Runs the binary and returns the finished process, with its output as text."""
    if "input" not in how:
        how.setdefault("stdin", subprocess.DEVNULL)
    how.setdefault("timeout", 120)
    return subprocess.run([GRESLY, *map(str, args)], capture_output=True, text=True, errors="replace", **how)


def gresly_json(command, *args, **how):
    done = gresly(command, "--format", "json", *args, **how)
    if done.returncode not in (0, 1):
        raise AssertionError(f"gresly {command} exited with {done.returncode}: {done.stderr}")
    return json.loads(done.stdout)


def in_lab(release, folder, script, programs=(), shared=()):
    """Boots the folder's cluster in real Slurm and runs a shell script on its controller."""
    options = [word for program in programs for word in ("--program", str(program))]
    options += [word for each in shared for word in ("--share", str(each))]
    return subprocess.run([sys.executable, LAB, "run", *options, release, folder, "--", "sh", "-c", script],
                          capture_output=True, text=True, errors="replace", timeout=600)


def write_files(folder, files):
    for name, content in files.items():
        path = Path(folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def files_of_setting(setting):
    """A cluster of two nodes with the lines of a row of conformance/config-values.tsv."""
    files = {"slurm.conf": "ClusterName=lab\nSlurmctldHost=ctl\nCommunicationParameters=NoInAddrAny\n"
                           "ProctrackType=proctrack/pgid\nMailProg=/bin/true\nSelectType=select/cons_tres\n"
                           "SelectTypeParameters=CR_Core\nGresTypes=gpu\n"
                           "NodeName=g[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 Gres=gpu:1\n"
                           "PartitionName=gpu Nodes=ALL Default=YES\n",
             "gres.conf": "Name=gpu File=/dev/nvidia0\n"}
    for line in setting.split("; "):
        name, _, text = line.rpartition(": ")
        before = files.get(name or "slurm.conf", "").splitlines(keepends=True)
        replaced = "\n" if name or text.startswith("Partition") else text.partition("=")[0] + "="
        files[name or "slurm.conf"] = "".join(each for each in before if not each.startswith(replaced)) + text + "\n"
    return files


class FolderTest(unittest.TestCase):
    """A test with an empty folder of its own."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
