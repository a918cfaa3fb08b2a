"""Mistakes and accidents that can befall a node. Each changes it, or raises IndexError if it does not apply."""
import copy

from healthy_nodes import MIG_LAYOUTS, MODELS, Entry, nvidia_files

MUTATIONS = []


def mutation(function):
    MUTATIONS.append(function)
    return function


def mutate(random, node):
    """Applies one mutation that changes the node."""
    while True:
        change, trial = random.choice(MUTATIONS), copy.deepcopy(node)
        try:
            change(random, trial)
        except IndexError:
            continue
        if trial != node:
            trial.mutations.append(change.__name__)
            return trial


def some_lines(random, node, key="Name"):
    """One of the GPUs' lines that have the key, or all of them."""
    lines = [line for line in node.lines_of("gpu") if key in line]
    one = random.choice(lines)
    return random.choice([[one], lines])


def a_line(random, node):
    return random.choice(node.lines_of("gpu"))


def a_gpu(random, node):
    return random.choice(node.machine["gpus"])


def a_counted_entry(random, entries):
    return random.choice([entry for entry in entries if isinstance(entry.count, int)])


def another_type(random, old):
    other = random.choice(MODELS[random.choice(sorted(MODELS))])
    return random.choice([old.upper(), old.lower(), old + "x", old[:-1], other])


# ---------------------------------------------------------------- slurm.conf

@mutation
def declared_count(random, node):
    entry = a_counted_entry(random, node.entries)
    entry.count = max(0, random.choice([entry.count + 1, entry.count - 1, entry.count * 2, entry.count // 2]))


@mutation
def declared_type(random, node):
    entry = random.choice(node.entries_of("gpu"))
    entry.type = random.choice(["", another_type(random, entry.type), another_type(random, entry.type)])


@mutation
def declared_without_types(_, node):
    total = sum(entry.count or 1 for entry in node.entries_of("gpu"))
    node.entries = [Entry("gpu", "", total), *(entry for entry in node.entries if entry.name != "gpu")]


@mutation
def entry_dropped(random, node):
    node.entries.remove(random.choice(node.entries))


@mutation
def entry_added(random, node):
    node.entries.append(Entry("gpu", random.choice(["", "p100", "a100", "v100"]), random.choice([1, 2])))


@mutation
def entries_reversed(_, node):
    node.entries.reverse()


@mutation
def entry_misspelt(random, node):
    entry = random.choice(node.entries_of("gpu"))
    entry.name, entry.count = random.choice([("GPU", entry.count), ("gpus", entry.count), ("gpu", "")])


@mutation
def own_slurm_conf_differs(random, node):
    stale = copy.deepcopy(node)
    random.choice([declared_count, declared_type, entry_dropped, declared_without_types])(random, stale)
    node.own_entries, node.entries = random.sample([stale.entries, node.entries], 2)


@mutation
def cpus_only(random, node):
    machine = node.machine
    cores = machine["sockets"] * machine["cores_per_socket"]
    node.size = {"CPUs": random.choice([cores, cores * machine["threads_per_core"], cores * 2]), "RealMemory": 60000}


@mutation
def layout_differs(random, node):
    sockets, cores, threads = (node.machine[key] for key in ("sockets", "cores_per_socket", "threads_per_core"))
    layout = random.choice([
        (1, sockets * cores, threads), (sockets * 2, cores // 2, threads), (sockets, cores, 3 - threads),
        (sockets, cores * threads, 1), (sockets, cores - 1, threads), (sockets, cores + 1, threads)])
    node.size = {**dict(zip(("Sockets", "CoresPerSocket", "ThreadsPerCore"), layout)), "RealMemory": 60000}


@mutation
def cores_restricted(random, node):
    if node.release >= "24.05":
        node.size["RestrictedCoresPerGPU"] = random.choice([1, 1, 2, 4])


@mutation
def memory_too_high(random, node):
    node.size["RealMemory"] = random.choice([64000, 64001, 128000])


# ---------------------------------------------------------------- gres.conf

@mutation
def line_dropped(random, node):
    node.lines.remove(random.choice(node.lines))


@mutation
def line_repeated(random, node):
    node.lines.append(dict(random.choice(node.lines)))


@mutation
def lines_shuffled(random, node):
    random.shuffle(node.lines)


@mutation
def line_for_another_node(random, node):
    line = random.choice(node.lines)
    settings = {key: value for key, value in line.items() if key != "NodeName"}
    line.clear()
    name = random.choice([node.name.upper(), node.name + ".lab", f"{node.name},login", "DEFAULT"])
    line.update(NodeName=name, **settings)


@mutation
def key_dropped(random, node):
    key = random.choice(["Type", "File", "Cores", "Links"])
    for line in some_lines(random, node, key):
        del line[key]


@mutation
def key_unknown(random, node):
    a_line(random, node)[random.choice(["Core", "Memory", "Model"])] = "1"


@mutation
def line_name(random, node):
    a_line(random, node)["Name"] = random.choice(["gpus", "cuda", "GPU"])


@mutation
def line_type(random, node):
    lines = some_lines(random, node)
    kind = another_type(random, lines[0].get("Type", "a100")) or "k80"
    for line in lines:
        line["Type"] = kind


@mutation
def line_count(random, node):
    a_line(random, node)["Count"] = random.choice([1, 2, 4, "two"])


@mutation
def count_instead_of_files(random, node):
    entry = a_counted_entry(random, node.entries_of("gpu"))
    node.lines = [line for line in node.lines if line.get("Name") != "gpu"]
    node.lines.append({"Name": "gpu", **({"Type": entry.type} if entry.type else {}), "Count": entry.count})


@mutation
def files_differ(random, node):
    count = len(node.machine["gpus"])
    first = random.randrange(count)
    a_line(random, node)["File"] = nvidia_files(list(range(first, random.randint(first + 1, count + 1))))


@mutation
def files_ill_formed(random, node):
    a_line(random, node)["File"] = random.choice([
        "/dev/nvidia*", "/dev/nvidia[0-3", "/dev/nvidia[3-0]", "/dev/nvidia[00-01]", "/dev/nvidia0-1",
        "/dev/nvidiactl", "/dev/null", "/dev/dri/card0", "/etc/hosts"])


@mutation
def files_added(random, node):
    entry = random.choice(node.entries_of("gpu"))
    minors = sorted(random.sample(range(len(node.machine["gpus"])), random.randint(1, len(node.machine["gpus"]))))
    node.lines.append({"Name": "gpu", **({"Type": entry.type} if entry.type else {}), "File": nvidia_files(minors)})


@mutation
def multiple_files(random, node):
    extra = random.choice(["", ",/dev/dri/card0"])
    for line in some_lines(random, node, "File"):
        line["MultipleFiles"] = line.pop("File") + extra


@mutation
def cores_differ(random, node):
    machine = node.machine
    size, total = machine["cores_per_socket"], machine["sockets"] * machine["cores_per_socket"]
    cores = random.choice([
        node.socket_cores(random.randrange(machine["sockets"])), f"0-{total - 1}", f"0-{size // 2}",
        f"0-{size * 2 - 1}", f"1-{size}", f"0-{size - 1},{total}-{total + size - 1}", f"0-{total * 2 - 1}", "0", "all",
        f"[0-{size - 1}]"])
    for line in some_lines(random, node):
        line["Cores"] = cores


@mutation
def links_differ(random, node):
    count = len(node.machine["gpus"])
    links = [random.choice([0, 0, 2]) for _ in range(random.choice([count, count, count + 1, max(1, count - 1)]))]
    links[random.randrange(len(links))] = random.choice([-1, -1, -1, 0])
    a_line(random, node)["Links"] = ",".join(map(str, links))


@mutation
def flags_added(random, node):
    flags = random.choice(["nvidia_gpu_env", "amd_gpu_env", "no_gpu_env", "nvidia_gpu_env,opencl_env", "CountOnly",
                           "no_gpu_env,amd_gpu_env", "nvidia_env"])
    for line in some_lines(random, node):
        line["Flags"] = flags


@mutation
def detector_changed(random, node):
    detector = random.choice(["nvml", "nvidia", "nvidia", "rsmi", "oneapi", "full", "off", "nvlm"])
    if random.random() < 0.7:
        node.lines = [line for line in node.lines if "AutoDetect" not in line]
    node.lines.insert(0, {**random.choice([{}, {"NodeName": node.name}]), "AutoDetect": detector})


@mutation
def share_line_differs(random, node):
    line = random.choice(node.lines_of("shard") + node.lines_of("mps"))
    key, value = random.choice([("Count", line["Count"] * 2), ("Count", line["Count"] // 2), ("Type", "a100"),
                                ("File", nvidia_files(list(range(random.randint(1, len(node.machine["gpus"])))))),
                                ("File", "/dev/dri/card0")])
    line[key] = value


# ---------------------------------------------------------------- the machine

@mutation
def gpu_removed(random, node):
    gpus = node.machine["gpus"]
    gpus.remove(random.choice(gpus[1:]))
    for gpu in gpus:
        gpu.pop("nvlinks", None)


@mutation
def gpu_lost(random, node):
    a_gpu(random, node)["lost"] = True


@mutation
def device_file_missing(random, node):
    a_gpu(random, node)["device_file"] = False


@mutation
def gpu_replaced(random, node):
    gpu = a_gpu(random, node)
    gpu.pop("mig", None)
    gpu["name"] = random.choice(sorted(MODELS))


@mutation
def minors_shuffled(random, node):
    gpus = node.machine["gpus"]
    for gpu, minor in zip(gpus, random.sample([gpu["minor"] for gpu in gpus], len(gpus))):
        gpu["minor"] = minor


@mutation
def affinity_is_numa_node(random, node):
    gpu, size = a_gpu(random, node), node.machine["cores_per_socket"]
    gpu["cores"] = [gpu["socket"] * size, gpu["socket"] * size + size // 2 - 1]


@mutation
def bios_reset(random, node):
    """Each socket is one NUMA node again."""
    machine = node.machine
    if "numa_nodes" in machine:
        machine["numa_nodes"] = machine["sockets"]
        for gpu in machine["gpus"]:
            gpu.pop("cores", None)


@mutation
def links_copied_from_matrix(random, node):
    """nvidia-smi shows NV18 between GPUs on NVSwitches, where NVML has no link from one to another."""
    gpus = node.machine["gpus"]
    for index, line in enumerate(node.lines_of("gpu") if "switch_links" in gpus[0] else []):
        line["Links"] = ",".join("-1" if peer == index else "18" for peer in range(len(gpus)))


@mutation
def mig_changed(random, node):
    gpu = a_gpu(random, node)
    if "mig" in gpu and random.random() < 0.3:
        del gpu["mig"]
    else:
        gpu["mig"] = random.choice([*MIG_LAYOUTS.get(gpu["name"], [["1g.5gb"] * 2]), []])


@mutation
def nvml_broken(random, node):
    if node.machine["nvml"] == "ok" and any("AutoDetect" in line for line in node.lines):
        node.machine["nvml"] = random.choice(["no-plugin", "no-library", "no-dev-symlink", "driver-not-loaded",
                                              "version-mismatch"])
