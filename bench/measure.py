"""Times commands, here or inside the lab."""
import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GRESLY = Path(os.environ.get("GRESLY") or ROOT / "build/gresly").resolve()


@dataclass
class Cost:
    seconds: float
    megabytes: float = 0

    def __str__(self) -> str:
        time = f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{self.seconds * 1000:.1f} ms"
        return time + (f", {self.megabytes:.0f} MB" if self.megabytes else "")


def shell(script: str, lab: Path | None = None) -> str:
    """Runs a script, on the first node of the lab's cluster if there is one, and returns its output."""
    command = ["sh", "-ec", script]
    if lab:
        node = next(iter(json.loads((lab / "hardware.json").read_text())["nodes"]))
        programs = [word for name in ("hyperfine", "time") for word in ("--program", shutil.which(name) or name)]
        command = [sys.executable, str(ROOT / "tests/lab/slurm_lab.py"), "run", *programs, "24.11", str(lab), "--",
                   "on", node, *command]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def cost_of(command: list[str | Path], runs: int, lab: Path | None = None, status: int = 0) -> Cost:
    """The median time and peak memory of a command, which must succeed or end with `status`."""
    line = shlex.join(map(str, command))
    output = shell(f"""scratch=$(mktemp -d); trap 'rm -r "$scratch"' EXIT
        env time -q -f %M -o "$scratch/memory" {line} >"$scratch/output" 2>&1 || [ $? = {status} ] ||
            {{ cat "$scratch/output" >&2; exit 1; }}
        hyperfine -N -i --style none --output pipe --warmup 1 --runs {runs} --export-json "$scratch/times" \
            {shlex.quote(line)} 2>&-
        cat "$scratch/memory" "$scratch/times"
    """, lab)
    kilobytes, times = output.split("\n", 1)
    return Cost(json.loads(times)["results"][0]["median"], int(kilobytes) / 1024)


def elapsed(script: str, lab: Path | None = None, before: str = ":", after: str = ":") -> Cost:
    """The wall time of one run of a script."""
    output = shell(f"{before}\nstart=$(date +%s%N)\n{{ {script}\n}} >/dev/null\n"
                   f"echo $(($(date +%s%N) - start))\n{{ {after}\n}} >/dev/null", lab)
    return Cost(int(output.split()[-1]) / 1e9)
