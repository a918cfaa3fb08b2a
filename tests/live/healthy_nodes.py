"""Random nodes whose configuration is healthy, as data that a mutation can change."""
from dataclasses import dataclass, field

# The driver's name for a GPU, and the types that sites give it.
MODELS = {
    "NVIDIA A100-SXM4-40GB": ["a100", "A100", "nvidia_a100-sxm4-40gb"],
    "NVIDIA H100 80GB HBM3": ["h100", "h100_80gb"],
    "Tesla V100-SXM2-16GB": ["v100", "tesla"],
    "Tesla T4": ["t4", "tesla_t4"],
    "NVIDIA H200": ["h200"],
    "NVIDIA B200": ["b200"],
    "NVIDIA A10": ["a10"],
    "NVIDIA GeForce RTX 3090": ["3090", "rtx"],
}
MIG_LAYOUTS = {
    "NVIDIA A100-SXM4-40GB": [["3g.20gb", "2g.10gb", "1g.5gb", "1g.5gb"], ["3g.20gb"] * 2, ["1g.5gb"] * 7, ["7g.40gb"]],
    "NVIDIA H200": [["4g.71gb", "2g.35gb", "1g.18gb+me"], ["1g.35gb"] * 4, ["1g.18gb"] * 7, ["7g.141gb"]],
}
# The key of hardware.json that counts slurmd's sockets under each of SlurmdParameters.
SOCKET_COUNTS = {"": "sockets", "numa_node_as_socket": "numa_nodes", "l3cache_as_socket": "l3_caches"}
OTHER_DEVICES = ["/dev/ib0", "/dev/ib1", "/dev/dri/card0", "/dev/dri/card1"]


@dataclass
class Entry:
    """One item of Gres=."""
    name: str
    type: str
    count: object

    def __str__(self):
        return ":".join(str(part) for part in (self.name, self.type, self.count) if part != "")


@dataclass
class Node:
    name: str
    release: str
    machine: dict
    size: dict
    entries: list = field(default_factory=list)
    # Each line of gres.conf, as keys and values.
    lines: list = field(default_factory=list)
    # Where the node's own slurm.conf differs from the controller's.
    own_entries: list = None
    mutations: list = field(default_factory=list)

    def definition(self, entries):
        gres = {"Gres": ",".join(map(str, entries))} if entries else {}
        return spelled({"NodeName": self.name, **self.size, **gres})

    def gres_conf(self):
        return "".join(map(spelled, self.lines))

    def lines_of(self, name):
        return [line for line in self.lines if line.get("Name") == name]

    def entries_of(self, name):
        return [entry for entry in self.entries if entry.name == name]

    def socket_cores(self, socket):
        cores = self.machine["cores_per_socket"]
        return f"{socket * cores}-{(socket + 1) * cores - 1}"

    def near_cores(self, gpu):
        return "-".join(map(str, gpu["cores"])) if "cores" in gpu else self.socket_cores(gpu["socket"])


def spelled(settings):
    return " ".join(f"{key}={value}" for key, value in settings.items()) + "\n"


def nvidia_files(minors):
    if len(minors) == 1:
        return f"/dev/nvidia{minors[0]}"
    is_range = minors == list(range(minors[0], minors[-1] + 1))
    return f"/dev/nvidia[{minors[0]}-{minors[-1]}]" if is_range else f"/dev/nvidia[{','.join(map(str, minors))}]"


def random_machine(random, has_nvml):
    sockets, count = random.choice([1, 2, 2, 2, 4]), random.choice([1, 2, 4, 4, 8])
    models = random.sample(sorted(MODELS), 2 if count > 1 and random.random() < 0.25 else 1)
    gpus = [{"minor": index, "name": models[index * len(models) // count], "socket": index * sockets // count}
            for index in range(count)]
    if count > 1 and random.random() < 0.3:
        for index, gpu in enumerate(gpus):
            gpu["nvlinks"] = [2 * (peer == index ^ 1) for peer in range(count)]
    elif count >= 4 and random.random() < 0.4:
        for gpu in gpus:
            gpu["switch_links"] = 18
    return {"sockets": sockets, "cores_per_socket": random.choice([2, 4, 6, 8]),
            "threads_per_core": random.choice([1, 2]), "memory_mb": 64000, "gpus": gpus, "devices": OTHER_DEVICES,
            "nvml": "ok" if has_nvml else "no-plugin"}


def divide_sockets(random, machine):
    """Gives a machine NUMA nodes and caches as an EPYC has them, with each GPU near one NUMA node."""
    domains = machine["sockets"] * random.choice([1, 2, 4] if machine["sockets"] < 4 else [1, 2])
    caches = domains * random.choice([1, 2])
    cores = caches * 2
    machine.update(numa_nodes=domains, l3_caches=caches, cores_per_socket=cores // machine["sockets"])
    for index, gpu in enumerate(machine["gpus"]):
        domain, size = index * domains // len(machine["gpus"]), cores // domains
        gpu["cores"] = [domain * size, (domain + 1) * size - 1]


def declare(node, types):
    for kind in dict.fromkeys(types):
        node.entries.append(Entry("gpu", kind, types.count(kind)))


def list_gpus(random, node, types):
    """Writes a line for each GPU, or for each run of like ones."""
    gpus = node.machine["gpus"]
    with_cores, with_links = random.random() < 0.6, random.random() < 0.15
    one_each = with_links or random.random() < 0.35
    runs = {}
    for index, gpu in enumerate(gpus):
        runs.setdefault((types[index], with_cores and node.near_cores(gpu), one_each and index), []).append(index)
    for indexes in runs.values():
        first = indexes[0]
        line = {"Name": "gpu", **({"Type": types[first]} if types[first] else {}), "File": nvidia_files(indexes)}
        if with_cores:
            line["Cores"] = node.near_cores(gpus[first])
        if with_links:
            links = gpus[first].get("nvlinks", [0] * len(gpus))
            line["Links"] = ",".join("-1" if peer == first else str(n) for peer, n in enumerate(links))
        node.lines.append(line)


def split_by_mig(random, node):
    types, model = [], random.choice(sorted(MIG_LAYOUTS))
    for gpu in node.machine["gpus"]:
        gpu["name"] = model
        if not types or random.random() < 0.3:
            gpu["mig"] = random.choice(MIG_LAYOUTS[model])
        types += gpu.get("mig", MODELS[model][:1])
    declare(node, types)


def add_shares(random, node, name):
    gpus, each = sum(entry.count for entry in node.entries_of("gpu")), 100 if name == "mps" else random.choice([2, 8])
    node.entries.append(Entry(name, "", gpus * each))
    style = random.choice(["none", "total", "files"])
    if style == "total":
        node.lines.append({"Name": name, "Count": gpus * each})
    elif style == "files" and not any("mig" in gpu for gpu in node.machine["gpus"]):
        node.lines += [{"Name": name, "Count": each, "File": nvidia_files([index])} for index in range(gpus)]


def add_other_resource(random, node):
    # The controller remembers for all nodes whether a resource has types or files, so each name keeps one form.
    entry, line = random.choice([
        (Entry("bandwidth", "", "4G"), {"Name": "bandwidth", "Count": "4G", "Flags": "CountOnly"}),
        (Entry("scratch", "ssd", 500), {"Name": "scratch", "Type": "ssd", "Count": 500}),
        (Entry("nic", "", 2), {"Name": "nic", "File": "/dev/ib[0-1]"}),
    ])
    node.entries.append(entry)
    node.lines.append(line)


def healthy_node(random, name, shared, release, socket_rule=""):
    """`shared` are those of shard and mps that the cluster has, and `socket_rule` is its SlurmdParameters."""
    has_nvml = release != "20.11"  # Debian has no plugin for it.
    machine = random_machine(random, has_nvml)
    if socket_rule or random.random() < 0.15:
        divide_sockets(random, machine)
    sockets, cores = machine[SOCKET_COUNTS[socket_rule]], machine["sockets"] * machine["cores_per_socket"]
    node = Node(name, release, machine, {"Sockets": sockets, "CoresPerSocket": cores // sockets,
                                         "ThreadsPerCore": machine["threads_per_core"], "RealMemory": 60000})
    style = random.choice(["listed"] * 4 + ["detected", "detected", "both", "mig"] * has_nvml)
    typed = random.random() < 0.7
    chosen = {model: random.choice(types) if typed else "" for model, types in MODELS.items()}
    types = [chosen[gpu["name"]] for gpu in machine["gpus"]]
    if style == "mig":
        split_by_mig(random, node)
    else:
        declare(node, types)
    if style in ("listed", "both"):
        list_gpus(random, node, types)
    if shared and random.random() < 0.6:
        add_shares(random, node, random.choice(shared))
    if random.random() < 0.2:
        add_other_resource(random, node)
    scope = {"NodeName": name} if random.random() < 0.5 else {}
    node.lines = [{**scope, **line} for line in node.lines]
    if style != "listed":
        node.lines.insert(0, {**scope, "AutoDetect": "nvml"})
    return node
