"""Boots many independent nodes in one cluster of real Slurm and records how each registered."""
import json
import re
import sys
import tempfile
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lab"))
import slurm_lab  # noqa: E402

# slurmd waits 19 s for a device file before it gives up.
PATIENCE_SECONDS = 120


def shown_nodes(cluster):
    """The fields of `scontrol show node` that tell how a node registered, by node."""
    shown = cluster.run(slurm_lab.CONTROLLER, ["scontrol", "show", "node"], capture_output=True).stdout
    nodes = {}
    for record in filter(str.strip, shown.split("\n\n")):
        def field(pattern, record=record):
            found = re.search(pattern, record, re.MULTILINE)
            return found[1] if found and found[1] != "(null)" else None
        nodes[field(r"^NodeName=(\S+)")] = {
            "registered": field(r"SlurmdStartTime=(\S+)") != "None",
            "state": field(r"^ +State=(\S+)"),
            "reason": field(r"^ +Reason=(.*?)(?: \[\w+@\S+\])?$"),
            "gres": field(r"^ +Gres=(.*)"),
        }
    return nodes


def visible_devices(cluster, node, gres):
    """CUDA_VISIBLE_DEVICES of a job that takes all the node's GPUs: "" if unset, None if the job fails."""
    count = sum(int(n) for n in re.findall(r"(?:^|,)gpu(?::[^,(]+)?:(\d+)(?=[,(]|$)", gres or ""))
    if not count:
        return None
    job = ["timeout", "20", "srun", "--immediate=5", "-w", node, f"--gres=gpu:{count}",
           "sh", "-c", "echo $CUDA_VISIBLE_DEVICES"]
    done = cluster.run(slurm_lab.CONTROLLER, job, capture_output=True)
    return None if done.returncode else done.stdout.strip()


def observe(cluster):
    cluster.start_munge()
    if not cluster.start_controller():
        return {"controller": False, "log": cluster.log("slurmctld"), "nodes": {}}
    for host, machine in cluster.nodes.items():
        source = ["--conf-server", slurm_lab.CONTROLLER] if machine.get("configless") else []
        cluster.spawn(host, host, ["slurmd", "-D", *source])

    def settled():
        if not all("slurmd started on" in cluster.log(host) for host in filter(cluster.alive, cluster.nodes)):
            return False
        shown = shown_nodes(cluster)
        return all(shown[host]["registered"] for host in shown.keys() & filter(cluster.alive, cluster.nodes))

    slurm_lab.wait_for(settled, PATIENCE_SECONDS, 1)
    shown, nodes = shown_nodes(cluster), {}
    for host in shown.keys() & cluster.nodes.keys():
        node = nodes[host] = {**shown[host], "slurmd_starts": cluster.alive(host), "log": cluster.log(host)}
        if node["slurmd_starts"] and "DRAIN" not in node["state"]:
            node["visible"] = visible_devices(cluster, host, node["gres"])
    return {"controller": cluster.alive("slurmctld"), "log": cluster.log("slurmctld"), "nodes": nodes}


def record(release, case, fake_gpus=False):
    """What real Slurm makes of a case in the format of the node corpus. Needs root."""
    with tempfile.TemporaryFile("w+") as result:
        def body():
            warnings.simplefilter("ignore", ResourceWarning)  # The daemons end with their namespace.
            json.dump(observe(slurm_lab.Cluster(release, case, fake_gpus)), result)
            result.flush()

        if status := slurm_lab.isolated(body):
            raise RuntimeError(f"the lab of Slurm {release} failed with status {status}")
        result.seek(0)
        return json.load(result)
