"""Eight submitters at once, while gresly's own processes are killed at random.

GRESLY_STRESS_JOBS=2000 gives the full run; GRESLY_SEED picks other sizes and kills.
"""
import collections
import concurrent.futures
import os
import random
import threading

from harness import GRESLY, write_files
from queue_harness import FINAL_STATES, QueueTest

JOBS = int(os.environ.get("GRESLY_STRESS_JOBS", 240))
SEED = int(os.environ.get("GRESLY_SEED", 1))
SUBMITTERS = 8
# A job locks a file for each of its GPUs. The locks last as long as any of its processes does, and one of those has
# left its session and environment and would stay for ten minutes. So a GPU that is given out too early is noticed.
JOB = """#!/bin/bash
echo "$SLURM_JOB_ID" >>started
for gpu in ${CUDA_VISIBLE_DEVICES//,/ }; do
    exec {lock}>"gpu-$gpu"
    flock -n "$lock" || echo "$SLURM_JOB_ID $gpu" >>clashes
done
env -i XDG_STATE_HOME="$XDG_STATE_HOME" setsid -f sleep 600
$1 true && echo "$SLURM_JOB_ID" >>finished
"""


def runs_gresly(pid):
    try:
        return os.readlink(f"/proc/{pid}/exe") == GRESLY
    except OSError:
        return False


class Stress(QueueTest):
    def submit_many(self, number):
        """The ids that were printed. An sbatch that was killed before that is tried again."""
        chance, printed = random.Random(SEED * SUBMITTERS + number), []
        while len(printed) < JOBS // SUBMITTERS:
            done = self.call("sbatch", "--parsable", "-o", "/dev/null", f"--gres=gpu:{chance.choice([1, 1, 1, 2, 4])}",
                             f"--time={chance.choice([0, 10, 60])}", "job.sh",
                             chance.choice(["env", "env", "env", "srun"]))
            self.assertEqual((done.returncode in (0, -9), done.stderr), (True, ""))
            printed += done.stdout.split()
        return printed

    def kill_at_random(self, stop):
        chance, kills = random.Random(SEED), collections.Counter()
        while not stop.wait(chance.uniform(0, 0.4)):
            ours = [(pid, words[1] if words[0] == "gresly" else os.path.basename(words[0]))
                    for pid, words in self.own_processes().items() if runs_gresly(pid)]
            if ours:
                pid, role = chance.choice(ours)
                kills[role] += self.kill_own(pid)
        return kills

    def drain(self):
        """A job that needs the whole machine starts when all before it have ended. Its sbatch may be killed too."""
        last = ["sbatch", "--wait", "--exclusive", "-o", "/dev/null", "--wrap", "true"]
        while self.call(*last, timeout=JOBS + 120).returncode != 0:
            pass

    def test_no_job_is_lost_or_run_twice_and_no_gpu_is_shared(self):
        self.use_mock_gpus("".join(f"gpu {i} 0000:{i + 1}0:00.0 GPU-{i} ff - 0 0 NVIDIA L4\n" for i in range(4)))
        write_files(self.folder, {"job.sh": JOB, "clashes": ""})
        stop = threading.Event()
        with concurrent.futures.ThreadPoolExecutor(SUBMITTERS + 1) as pool:
            killer = pool.submit(self.kill_at_random, stop)
            try:
                printed = [job for jobs in pool.map(self.submit_many, range(SUBMITTERS)) for job in jobs]
                self.drain()
            finally:
                stop.set()
        kills = killer.result()

        listing = self.output("sacct", "-nXP", "-S", "now-1days", "--name=job.sh", "-o", "JobID,State")
        rows = [line.split("|") for line in listing.splitlines()]
        states, started, finished = dict(rows), self.read("started").split(), set(self.read("finished").split())
        print(f"\n{len(printed)} jobs, kills {dict(kills)}, states {dict(collections.Counter(states.values()))}")
        self.assertEqual(self.read("clashes"), "")
        self.assertEqual(len(set(printed)), JOBS // SUBMITTERS * SUBMITTERS)
        self.assertEqual([job for job in printed if states.get(job) not in FINAL_STATES], [])
        self.assertEqual(len(started), len(set(started)))
        self.assertEqual([job for job, state in states.items() if state == "COMPLETED" and job not in finished], [])
        # Each job that did not complete needs a kill to account for it.
        self.assertLessEqual(sum(state != "COMPLETED" for state in states.values()), kills["supervise"] + kills["srun"])
        self.assertGreater(kills["supervise"], 0)
        self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])
