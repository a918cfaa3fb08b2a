#!/usr/bin/env python3
"""Runs clang-tidy on all C++, or on the folders named.

A layer's sources are checked as one unit, because nearly all of clang-tidy's time goes into the
standard headers. A unit that passed is not checked again until its preprocessed text changes.
"""
import hashlib
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gresly" / "tidy"
GENERATED = ROOT / "build/lint"
FLAGS = ["-std=c++20", "-Wall", "-Wextra", "-Wno-missing-field-initializers", "-Wno-deprecated-declarations",
         "-DFMT_SHARED", '-DGRESLY_VERSION="0"', f"-I{ROOT}/src", f"-I{ROOT}/tests/unit", f"-I{GENERATED}"]
ANALYZER = ["-Xclang", "-analyzer-config", "-Xclang", "mode=shallow,max-nodes=10000"]


def unit_of(source: Path) -> Path:
    # Each fuzzer defines the same entry point, so they cannot share a unit.
    if source.stem.endswith("_fuzzer"):
        return source
    tops = (ROOT / "src/gresly", ROOT / "tests")
    return next((folder for folder in source.parents if folder.parent in tops), source.parent)


def units(folders: list[str]) -> list[list[Path]]:
    groups: dict[Path, list[Path]] = {}
    for folder in folders:
        for source in sorted(Path(folder).resolve().rglob("*.cpp")):
            groups.setdefault(unit_of(source), []).append(source)
    return sorted(groups.values(), key=len, reverse=True)


def check(sources: list[Path]) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        # The static analyzer looks into included sources only under this name.
        unit = Path(scratch) / "UnifiedSource.cpp"
        unit.write_text("".join(f'#include "{source}"\n' for source in sources))
        text = subprocess.run(["clang++-19", *FLAGS, f"-ffile-prefix-map={ROOT}=.", "-E", "-P", "-C", unit],
                              capture_output=True).stdout
        settings = (ROOT / ".clang-tidy").read_bytes() + Path(__file__).read_bytes()
        passed = CACHE / hashlib.sha256(settings + text).hexdigest()
        if text and passed.exists():
            return True
        done = subprocess.run(["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy", unit, "--",
                               *FLAGS, *ANALYZER], capture_output=True, text=True, errors="replace")
    if done.returncode:
        print(done.stdout or done.stderr, flush=True)
        return False
    CACHE.mkdir(parents=True, exist_ok=True)
    passed.touch()
    return True


def main() -> int:
    subprocess.run(["cmake", f"-DPAGES={ROOT}/docs/rules", f"-DOUTPUT={GENERATED}/gresly/catalogue/rule_id.hpp",
                    "-P", ROOT / "cmake/rule_id.cmake"], check=True)
    work = units(sys.argv[1:] or [str(ROOT / "src"), str(ROOT / "tests")])
    with ThreadPoolExecutor(int(os.environ.get("JOBS") or os.cpu_count() or 1)) as pool:
        failures = list(pool.map(check, work)).count(False)
    print(f"clang-tidy: {len(work) - failures} of {len(work)} units are clean")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
