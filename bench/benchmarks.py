"""Each speed goal, measured beside its peer. Prints a Markdown table."""
import shlex
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from busy_listings import write_listings
from measure import GRESLY, Cost, cost_of, elapsed
from workloads import FIRST_NODE, write_cluster, write_job, write_lab, write_log

JOBS = 200


def report(work: str, ours: Cost, peer_name: str, peer: Cost, most_time: float, most_memory: float = 0) -> None:
    """The goals are multiples of the peer's cost."""
    def verdict(what: str, ratio: float, most: float) -> str:
        return f"{what} {ratio:.3g}x (goal {most:.3g}x{'' if ratio <= most else ', MISSED'})"

    ratios = [verdict("time", ours.seconds / peer.seconds, most_time)]
    if most_memory:
        ratios.append(verdict("memory", ours.megabytes / peer.megabytes, most_memory))
    print(f"| {work} | {ours} | {peer_name} | {peer} | {'; '.join(ratios)} |", flush=True)


def check_cost(evidence: Path, runs: int = 7) -> Cost:
    return cost_of([GRESLY, "check", "--slurm", "24.11", evidence], runs)


def plan_cost(cluster: Path, job: Path, runs: int) -> Cost:
    return cost_of([GRESLY, "plan", "--slurm", "24.11", "--cluster", cluster, "sbatch", job], runs)


def check(scratch: Path) -> None:
    lab = write_lab(scratch / "lab")
    cluster = write_cluster(lab / "hosts" / FIRST_NODE / "large", 10_000)
    (cluster / "cgroup.conf").write_text("CgroupPlugin=disabled\n")  # The lab has no cgroups.
    peer = cost_of(["slurmd", "-G", "-f", "/etc/slurm/large/slurm.conf"], 7, lab)
    ours = check_cost(cluster)
    report("`check`, 10,000 nodes", ours, "`slurmd -G`, one of them", peer, 1 / 20, 2)
    faulty = write_cluster(scratch / "faulty", 10_000)
    lines = (faulty / "gres.conf").read_text().splitlines(keepends=True)
    (faulty / "gres.conf").write_text("".join(line for line in lines if "n005000" not in line))
    report("the same, one without lines in gres.conf",
           cost_of([GRESLY, "check", "--slurm", "24.11", faulty], 7, status=1), "`slurmd -G`", peer, 1 / 20)
    report("`check`, 100,000 nodes", check_cost(write_cluster(scratch / "larger", 100_000)),
           "10,000 nodes", ours, 12, 12)
    report("`check`, 10,000 different nodes", check_cost(write_cluster(scratch / "varied", 10_000, True)),
           "10,000 equal nodes", ours, 3, 3)


def plan(scratch: Path) -> None:
    lab = write_lab(scratch / "lab")
    job = write_job(lab / "job.sh", 1)
    peer = cost_of(["sbatch", "--test-only", "/etc/slurm/job.sh"], 100, lab)
    report("`plan`, small cluster", plan_cost(write_cluster(scratch / "small", 1), job, 100),
           "`sbatch --test-only`", peer, 1)
    large = write_cluster(scratch / "large", 10_000)
    report("`plan`, 4,096 ranks on 10,000 nodes", plan_cost(large, write_job(scratch / "job.sh", 1024), 7),
           "`check` of that cluster", check_cost(large), 2)
    larger = write_cluster(scratch / "larger", 25_000)
    report("`plan`, 100,000 ranks on 25,000 nodes", plan_cost(larger, write_job(scratch / "job.sh", 25_000), 3),
           "`check` of that cluster", check_cost(larger), 3)


def busy(scratch: Path) -> None:
    small, large = write_listings(scratch / "small", 1_000), write_listings(scratch / "large", 10_000)
    peer = cost_of(["wc", "-w", *sorted(large.iterdir())], 7)

    def costs(listings: Path) -> dict[str, Cost]:
        return {"status": cost_of([GRESLY, "status", listings], 7),
                "plan --now": cost_of([GRESLY, "plan", "--now", "--cluster", listings, "sbatch", "--gres=gpu:2",
                                       "--mem=8G", "--time=8:00:00", "--wrap=true"], 7)}

    tenth = costs(small)
    for command, ours in costs(large).items():
        report(f"`{command}`, 10,000 nodes and 50,000 jobs", ours, "`wc -w`", peer, 5)
        report("the same", ours, "a tenth of them", tenth[command], 12, 12)


def log(scratch: Path) -> None:
    path = write_log(scratch / "slurmctld.log", 10**9)
    peer = cost_of(["grep", "-c", "-i", "-E", "gres|gpu", path], 3)
    report("`check`, 1 GB log", check_cost(path, 3), "`grep -c -i -E`", peer, 2)


def queue(scratch: Path) -> None:
    lab = write_lab(scratch / "lab")

    def fresh_queue(name: str) -> str:
        words = shlex.join([str(GRESLY), "env", "--cluster", str(lab)])
        return f'cd {scratch}; export XDG_STATE_HOME={scratch / name}; eval "$({words})"'

    def submit(count: int, command: str = "true") -> str:
        return f"for i in $(seq {count}); do sbatch --gres=gpu:1 -o /dev/null --wrap '{command}'; done"

    jobs = submit(JOBS) + '; while [ -n "$(squeue -h)" ]; do sleep 0.02; done'
    ours = elapsed(jobs, before=fresh_queue("jobs"))
    report(f"{JOBS} one-GPU jobs on 4 GPUs", ours, "Slurm 24.11, tuned", elapsed(jobs, lab), 1 / 10)
    spooler = elapsed(f"for i in $(seq {JOBS}); do tsp -n true; done; tsp -w",
                      before=f"export TS_SOCKET={scratch}/spooler TS_SLOTS=4", after="tsp -K")
    print(f"| the same | {ours} | task-spooler, which keeps nothing on disk | {spooler} | no goal |", flush=True)

    def one_submit(waiting: int) -> Cost:
        busy = f"{fresh_queue(f'waiting{waiting}')}; {{ {submit(4, 'sleep 3600')}; {submit(waiting)}; }} >/dev/null"
        return Cost(elapsed(submit(100), before=busy, after='scancel -u "$(id -un)"').seconds / 100)

    report("a submit, 10,000 jobs waiting", one_submit(10_000), "none waiting at first", one_submit(0), 2)

    def submit_array(option: str) -> Cost:
        busy = f"{fresh_queue(f'array{len(option)}')}; {submit(4, 'sleep 3600')} >/dev/null"
        line = f"for i in $(seq 10); do sbatch {option} --gres=gpu:1 -o /dev/null --wrap true; done"
        return Cost(elapsed(line, before=busy, after='scancel -u "$(id -un)"').seconds / 10)

    report("submitting an array of 10,000", submit_array("--array=1-10000"), "one job", submit_array(""), 50)


BENCHMARKS: dict[str, Callable[[Path], None]] = {
    "check": check, "plan": plan, "busy": busy, "log": log, "queue": queue}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"no such benchmark: {' '.join(unknown)}; there are {' '.join(BENCHMARKS)}")
    print("| Work | gresly | Peer | Its cost | Ratio |\n|---|---|---|---|---|")
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            BENCHMARKS[name](Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
