#!/usr/bin/env python3
"""Runs fuzzers of the fuzz preset, seeded from the test data: fuzz.py SECONDS [NAME...]

An input that breaks one lands in tests/data/fuzz/NAME/, where it becomes a test.
"""
import json
import os
import re
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GRESLY_FUZZERS") or TESTS.parent / "build/fuzz")
SEED_FILES = {
    "hardware": r"nvidia|rocm|ls|hardware|proc|hwloc|amd",
    "slurm_output": r"sinfo|scontrol|squeue",
    "log": r"\.log|\.out|\.err|journal|slurmd-G",
    "script": r"\.sh",
    "front_end": r"submit|cluster\.py|error\.log|jobqueue",
    "paste": r"terminal|pastes/",
}


def corpus_cases(name):
    return [json.loads(line) for line in (TESTS / "conformance" / name).read_bytes().splitlines()]


def seeds(name):
    if name == "lists":
        return ["gpu[01-04,7],r[1-2]n[9-10]", "0-3,8"]
    if name == "config":
        return ["\f".join([*(case["files"].get(file, "") for file in ("slurm.conf", "gres.conf", "cgroup.conf")),
                           json.dumps(case["hardware"])]) for case in corpus_cases("nodes/cases.jsonl")]
    files = [path for folder in ("field", "data", "conformance/nodes/samples") for path in (TESTS / folder).rglob("*")]
    texts = [path.read_text(errors="replace") for path in files
             if path.is_file() and re.search(SEED_FILES[name], str(path.relative_to(TESTS)))]
    return texts + [case["script"] for case in corpus_cases("jobs/scripts.jsonl") if name == "script"]


def fuzz(name, seconds):
    corpus, finds = BUILD / "corpus" / name, TESTS / "data/fuzz" / name
    for folder in (corpus, finds):
        folder.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(seeds(name)):
        (corpus / f"seed-{number}").write_text(text)
    return subprocess.run([BUILD / f"{name}_fuzzer", f"-max_total_time={seconds}", "-max_len=4096", "-timeout=60",
                           "-print_final_stats=1", f"-artifact_prefix={finds}/", corpus]).returncode == 0


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(not all([fuzz(name, sys.argv[1]) for name in sys.argv[2:] or ["lists", "config", *SEED_FILES]]))
