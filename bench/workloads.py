"""Writes the clusters, jobs and logs that the benchmarks read."""
import json
from pathlib import Path

CONTROLLER = """ClusterName=bench
SlurmctldHost=ctl
SlurmUser=root
StateSaveLocation=/var/spool/slurmctld
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
TaskPlugin=task/affinity
GresTypes=gpu
"""
TUNED_SCHEDULER = "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=2,bf_interval=2\n"
FIRST_NODE = "n000001"


def write_cluster(folder: Path, nodes: int, all_different: bool = False, extra: str = "") -> Path:
    """One slurm.conf line and four gres.conf lines a node."""
    folder.mkdir(parents=True)
    with open(folder / "slurm.conf", "w") as slurm, open(folder / "gres.conf", "w") as gres:
        slurm.write(CONTROLLER + extra)
        for number in range(1, nodes + 1):
            name, model = f"n{number:06}", f"m{number}" if all_different else "a100"
            memory = 60000 + number * all_different
            slurm.write(f"NodeName={name} Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory={memory} "
                        f"Gres=gpu:{model}:4\n")
            for gpu in range(4):
                cores = "0-3" if gpu < 2 else "4-7"
                gres.write(f"NodeName={name} Name=gpu Type={model} File=/dev/nvidia{gpu} Cores={cores}\n")
        slurm.write("PartitionName=main Nodes=ALL Default=YES\n")
    return folder


def write_lab(folder: Path) -> Path:
    """A cluster of one such node that the lab can boot."""
    write_cluster(folder, 1, extra=TUNED_SCHEDULER)
    gpus = [{"minor": minor, "name": "NVIDIA A100", "socket": minor // 2} for minor in range(4)]
    node = {"sockets": 2, "cores_per_socket": 4, "threads_per_core": 1, "memory_mb": 64000, "gpus": gpus}
    (folder / "hardware.json").write_text(json.dumps({"nodes": {FIRST_NODE: node}}))
    return folder


def write_job(path: Path, nodes: int) -> Path:
    path.write_text(f"#!/bin/bash\n#SBATCH --nodes={nodes}\n#SBATCH --ntasks-per-node=4\n#SBATCH --gres=gpu:4\n"
                    "srun all_reduce_perf -b 8 -e 1G\n")
    return path


def write_log(path: Path, size: int) -> Path:
    """A busy controller's log, in which one line in six names a GPU node or partition."""
    with open(path, "w") as log:
        log.write("[2026-03-01T00:00:00.000] slurmctld version 24.11.5 started on cluster bench\n")
        job = 0
        while log.tell() < size:
            lines = []
            for job in range(job + 1, job + 1001):
                stamp = f"[2026-03-01T{job // 3600 % 24:02}:{job // 60 % 60:02}:{job % 60:02}.{job % 1000:03}]"
                node = f"gpu{job % 500:03}"
                lines += [f"{stamp} _slurm_rpc_submit_batch_job: JobId={job} InitPrio=4294 usec={job % 900}",
                          f"{stamp} sched: Allocate JobId={job} NodeList={node} #CPUs=8 Partition=gpu",
                          f"{stamp} _job_complete: JobId={job} WEXITSTATUS 0",
                          f"{stamp} _job_complete: JobId={job} done",
                          f"{stamp} _slurm_rpc_kill_job: REQUEST_KILL_JOB JobId={job} uid {1000 + job % 77}",
                          f"{stamp} sched/backfill: _start_job: Started JobId={job} in cpu on cn{job % 900:03}"]
            lines.append(f"{stamp} error: Setting node gpu007 state to INVAL with reason:"
                         "gres/gpu count reported lower than configured (3 < 4)")
            log.write("\n".join(lines) + "\n")
    return path
