"""Listings of a small busy cluster, as scontrol prints them."""
from harness import FolderTest, gresly_json, write_files

CONFIG = """Configuration data as of 2025-03-01T10:00:00
ClusterName             = owl
DefMemPerCPU            = 1000
GresTypes               = gpu
SelectType              = select/cons_tres
SelectTypeParameters    = CR_CORE_MEMORY
SLURM_VERSION           = 24.11.5
"""


def node(name, gpus=0, cpus=0, memory=0, state="MIXED", reason="", model="a100"):
    """Of 4 GPUs, 8 CPUs and 64000 MB, the first `gpus`, `cpus` and `memory` are in use."""
    used = f"{gpus}(IDX:0-{gpus - 1})" if gpus else "0(IDX:N/A)"
    return (f"NodeName={name} CoresPerSocket=8\n   CPUAlloc={cpus} CPUTot=8\n   Gres=gpu:{model}:4\n"
            f"   GresUsed=gpu:{model}:{used}\n   RealMemory=64000 AllocMem={memory} Sockets=1\n"
            f"   State={state if cpus or state != 'MIXED' else 'IDLE'} ThreadsPerCore=1\n   Partitions=gpu\n"
            + (f"   Reason={reason}\n\n" if reason else "\n"))


def running(job, on, gpus, cpus, memory=1000, name="train", share="OK", ends="2025-03-01T14:00:00"):
    return (f"JobId={job} JobName={name}\n   UserId=u1(1001)\n   Priority=100 Account=lab QOS=normal\n"
            f"   JobState=RUNNING Reason=None\n   TimeLimit=05:00:00\n   StartTime=2025-03-01T09:00:00 EndTime={ends}\n"
            f"   Partition=gpu\n   NodeList={on}\n   NumNodes=1 NumCPUs={cpus} NumTasks=1 CPUs/Task={cpus}\n"
            f"   AllocTRES=cpu={cpus},mem={memory}M,node=1,gres/gpu={gpus}\n"
            f"     Nodes={on} CPU_IDs=0-{cpus - 1} Mem={memory} GRES=gpu:a100:{gpus}(IDX:0-{gpus - 1})\n"
            f"   OverSubscribe={share}\n   TresPerNode=gres/gpu:{gpus}\n\n")


def pending(job, gpus, reason="Resources", name="tune", priority=100):
    return (f"JobId={job} JobName={name}\n   UserId=u2(1002)\n   Priority={priority} Account=lab QOS=normal\n"
            f"   JobState=PENDING Reason={reason}\n   TimeLimit=08:00:00\n   Partition=gpu\n   NodeList=\n"
            f"   NumNodes=1-1 NumCPUs=1 NumTasks=1 CPUs/Task=1\n   ReqTRES=cpu=1,mem=1000M,node=1,gres/gpu={gpus}\n"
            f"   MinMemoryCPU=1000M\n   TresPerNode=gres/gpu:{gpus}\n\n")


def maintenance(nodes, starts, state):
    return (f"ReservationName=work StartTime={starts} EndTime=2025-03-02T00:00:00 Duration=12:00:00\n"
            f"   Nodes={nodes} NodeCnt=1 Flags=MAINT,SPEC_NODES\n   Users=root Accounts=(null) State={state}\n")


class BusyCluster(FolderTest):
    def lay_out(self, nodes, jobs=(), reservations="", settings=""):
        names = ",".join(each.split()[0].partition("=")[2] for each in nodes)
        write_files(self.folder, {
            "config.txt": CONFIG + settings, "nodes.txt": "".join(nodes),
            "partition.txt": f"PartitionName=gpu\n   Default=YES MaxTime=1-00:00:00\n   Nodes={names}\n"
                             "   State=UP TotalCPUs=8\n",
            "jobs.txt": "".join(jobs) or "No jobs in the system\n",
            "reservations.txt": reservations or "No reservations in the system\n"})

    def plan_now(self, *options, user="u2"):
        return gresly_json("plan", "--now", "--user", user, "--cluster", self.folder, "sbatch", *options, "--wrap=true")
