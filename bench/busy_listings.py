"""Writes what scontrol 24.11 prints for a busy cluster of any size."""
from pathlib import Path

NOW = "2026-03-01T12:00:00"
CONFIG = f"""Configuration data as of {NOW}
ClusterName             = bench
DefMemPerCPU            = 4000
GresTypes               = gpu
SchedulerType           = sched/backfill
SelectType              = select/cons_tres
SelectTypeParameters    = CR_CORE_MEMORY
SLURM_VERSION           = 24.11.5
"""
PARTITION = """PartitionName=main
   AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL
   AllocNodes=ALL Default=YES QoS=N/A
   DefaultTime=01:00:00 DisableRootJobs=NO ExclusiveUser=NO ExclusiveTopo=NO GraceTime=0 Hidden=NO
   MaxNodes=UNLIMITED MaxTime=2-00:00:00 MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED MaxCPUsPerSocket=UNLIMITED
   Nodes=n[000001-{nodes:06}]
   PriorityJobFactor=1 PriorityTier=1 RootOnly=NO ReqResv=NO OverSubscribe=NO
   State=UP TotalCPUs={cpus} TotalNodes={nodes} SelectTypeParameters=NONE
   JobDefaults=(null)
   DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED
"""
NODE = """NodeName={name} Arch=x86_64 CoresPerSocket=16
   CPUAlloc={cpus} CPUEfctv=32 CPUTot=32 CPULoad=23.96
   AvailableFeatures=(null)
   ActiveFeatures=(null)
   Gres=gpu:a100:4(S:0-1)
   GresDrain=N/A
   GresUsed=gpu:a100:3(IDX:0-2)
   NodeAddr={name} NodeHostName={name} Version=24.11.5
   OS=Linux 6.1.0 #1 SMP
   RealMemory=256000 AllocMem=96000 FreeMem=17691 Sockets=2 Boards=1
   State={state} ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A
   Partitions=main
   BootTime=2026-02-01T00:36:59 SlurmdStartTime=2026-02-01T01:16:38
   LastBusyTime=2026-03-01T01:16:38 ResumeAfterTime=None
   CfgTRES=cpu=32,mem=250G,billing=32,gres/gpu=4
   AllocTRES=cpu={cpus},mem=96000M,gres/gpu=3
   CurrentWatts=0 AveWatts=0
{reason}
"""
JOB = """JobId={id} JobName=train{id}
   UserId={user}(2001) GroupId={user}(2001) MCS_label=N/A
   Priority={priority} Nice=0 Account=physics QOS=normal
   JobState={state} Dependency=(null)
   Requeue=1 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=0:0
   DerivedExitCode=0:0
   RunTime=00:00:17 TimeLimit=12:00:00 TimeMin=N/A
   SubmitTime=2026-03-01T11:16:51 EligibleTime=2026-03-01T11:16:51
   AccrueTime=2026-03-01T11:16:51
   {times} Deadline=N/A
   SuspendTime=None SecsPreSuspend=0 LastSchedEval=2026-03-01T11:16:51 Scheduler=Backfill
   Partition=main AllocNode:Sid=login:4711
   ReqNodeList=(null) ExcNodeList=(null)
   NodeList={node}
   NumNodes=1 NumCPUs={cpus} NumTasks=1 CPUs/Task={cpus} ReqB:S:C:T=0:0:*:*
   ReqTRES=cpu={cpus},mem=32000M,node=1,billing={cpus},gres/gpu={gpus}
   AllocTRES={allocated}
   Socks/Node=* NtasksPerN:B:S:C=0:0:*:* CoreSpec=*
{holding}   MinCPUsNode={cpus} MinMemoryNode=32000M MinTmpDiskNode=0
   Features=(null) DelayBoot=00:00:00
   OverSubscribe=OK Contiguous=0 Licenses=(null) Network=(null)
   Command=/home/{user}/job.sh
   WorkDir=/home/{user}
   StdErr=/home/{user}/slurm-{id}.out
   StdIn=/dev/null
   StdOut=/home/{user}/slurm-{id}.out
   TresPerNode=gres/gpu:{gpus}
   TresPerTask=cpu={cpus}

"""


def running_job(job: int, node: str, gpu: int, cpus: int) -> str:
    holding = (f"   JOB_GRES=gpu:a100:1\n     Nodes={node} CPU_IDs={gpu * 8}-{gpu * 8 + cpus - 1} Mem=32000 "
               f"GRES=gpu:a100:1(IDX:{gpu})\n")
    return JOB.format(id=job, user=f"u{job % 700}", priority=1000, state="RUNNING Reason=None", node=node, cpus=cpus,
                      times=f"StartTime=2026-03-01T11:16:51 EndTime=2026-03-01T{13 + job % 11}:{job % 60:02}:51",
                      gpus=1, allocated=f"cpu={cpus},mem=32000M,node=1,billing={cpus},gres/gpu=1", holding=holding)


def pending_job(job: int, is_first: bool) -> str:
    return JOB.format(id=job, user=f"u{job % 700}", priority=1_000_000 - job, node="", cpus=8, gpus=2 + job % 3,
                      state=f"PENDING Reason={'Resources' if is_first else 'Priority'}", allocated="(null)",
                      times="StartTime=Unknown EndTime=Unknown", holding="")


def write_listings(folder: Path, nodes: int) -> Path:
    """Three jobs run on each node and two more wait. One node in ten has no CPU left, and one in 97 drains."""
    folder.mkdir(parents=True)
    (folder / "scontrol-config.txt").write_text(CONFIG)
    (folder / "scontrol-partition.txt").write_text(PARTITION.format(nodes=nodes, cpus=nodes * 32))
    (folder / "scontrol-reservation.txt").write_text("No reservations in the system\n")
    with open(folder / "scontrol-node.txt", "w") as node_list, open(folder / "scontrol-job.txt", "w") as job_list:
        for number in range(nodes):
            name, last_cpus, drains = f"n{number + 1:06}", 8 if number % 10 else 16, number % 97 == 5
            node_list.write(NODE.format(name=name, cpus=16 + last_cpus, state="MIXED+DRAIN" if drains else "MIXED",
                                        reason=f"   Reason=Kill task failed [root@{NOW}]\n" if drains else ""))
            job_list.writelines(running_job(number * 3 + gpu + 1, name, gpu, last_cpus if gpu == 2 else 8)
                                for gpu in range(3))
        job_list.writelines(pending_job(job + 1, job == nodes * 3) for job in range(nodes * 3, nodes * 5))
    return folder
