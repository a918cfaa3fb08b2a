#include "gresly/host/probe.hpp"

#include "gresly/base/text.hpp"
#include "gresly/host/runtime.hpp"
#include "gresly/host/system_files.hpp"

#include "gresly/base/limits.hpp"
#include <algorithm>
#include <cstdlib>
#include <fcntl.h>
#include <sched.h>
#include <set>
#include <unistd.h>

namespace gresly {
namespace {

std::string own_variable(std::initializer_list<const char*> names) {
    for (const char* const name : names) {
        if (const char* const value = std::getenv(name)) {
            return value;
        }
    }
    return "";
}

void measure_cpus(const std::string& root, ProbedRank& rank) {
    std::vector<cpu_set_t> sets(limits::index / CPU_SETSIZE + 1);
    const std::size_t bytes = sets.size() * sizeof(cpu_set_t);
    if (::sched_getaffinity(0, bytes, sets.data()) != 0) {
        rank.unknown.emplace_back("the CPUs that it may use");
        return;
    }
    for (int cpu = 0; cpu < limits::index; ++cpu) {
        if (CPU_ISSET_S(static_cast<std::size_t>(cpu), bytes, sets.data())) {
            rank.cpus.push_back(cpu);
        }
    }
    const std::string folder = root + "/sys/devices/system/node/";
    for (const int node : parse_indexes(read_attribute(folder + "online")).value_or(Indexes())) {
        const Indexes cpus =
            parse_indexes(read_attribute(fmt::format("{}node{}/cpulist", folder, node))).value_or(Indexes());
        if (std::ranges::find_first_of(cpus, rank.cpus) != cpus.end()) {
            rank.numa_nodes.push_back(node);
        }
    }
}

/// A device cgroup refuses the opening itself, which neither the file's mode nor access() shows.
bool opens_device(const std::string& path) {
    const int file = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
    return file >= 0 && ::close(file) == 0;
}

/// Slurm's variable has its own indexes, which follow gres.conf. They can be told only where the files and the bus
/// agree.
void mark_allocated(const std::vector<Gpu>& cards, ProbedRank& rank) {
    const std::string listed = own_variable({rank.step.empty() ? "SLURM_JOB_GPUS" : "SLURM_STEP_GPUS"});
    const Indexes given = parse_indexes(listed).value_or(Indexes());
    const bool is_ordered = std::ranges::is_sorted(cards, {}, &Gpu::minor) &&
                            std::ranges::none_of(cards, [](const Gpu& card) { return card.mig.has_value(); }) &&
                            (given.empty() || std::cmp_less(given.back(), cards.size()));
    if (rank.job.empty() || (!is_ordered && !given.empty())) {
        rank.unknown.emplace_back(rank.job.empty() ? "which GPUs are allocated, since this is no job"
                                                   : "which cards Slurm's indexes stand for");
        return;
    }
    for (int index = 0; ProbedGpu & gpu : rank.gpus) {
        gpu.allocated = std::ranges::binary_search(given, index++);
    }
}

void mark_counted(const std::vector<Gpu>& cards, const DetectOptions& options, ProbedRank& rank) {
    const auto devices = ask_runtime(!cards.empty() && cards.front().vendor == Vendor::amd, options.timeout);
    if (!devices) {
        rank.unknown.push_back("how a program counts the GPUs, since " + devices.error().message);
        return;
    }
    rank.runtime = devices->runtime;
    rank.devices = static_cast<int>(devices->addresses.size());
    for (int ordinal = rank.devices; ordinal-- > 0;) {
        const auto card =
            std::ranges::find(cards, devices->addresses[static_cast<std::size_t>(ordinal)], &Gpu::pci_address);
        if (card != cards.end()) {
            rank.gpus[static_cast<std::size_t>(card - cards.begin())].ordinal = ordinal;
        }
    }
}

}  // namespace

ProbedRank probe_this_process(const DetectOptions& options) {
    const Detection detection = detect_machine(options);
    const std::string node = own_variable({"SLURMD_NODENAME"});
    ProbedRank rank{.host = node.empty() ? detection.host : node,
                    .job = own_variable({"SLURM_JOB_ID"}),
                    .step = own_variable({"SLURM_STEP_ID"}),
                    .rank = parse_integer(own_variable({"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"})),
                    .local_id = parse_integer(own_variable(
                        {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "LOCAL_RANK", "SLURM_LOCALID"}))};
    for (const char* const name :
         {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ZE_AFFINITY_MASK",
          "CUDA_DEVICE_ORDER", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "RANK", "LOCAL_RANK", "WORLD_SIZE"}) {
        if (const char* const value = std::getenv(name)) {
            rank.variables[name] = value;
        }
    }
    measure_cpus(options.root, rank);
    const std::vector<Gpu>& cards = detection.machine.gpus.or_empty();
    for (const Gpu& card : cards) {
        ProbedGpu& gpu =
            rank.gpus.emplace_back(ProbedGpu{.uuid = card.uuid, .name = card.name, .file = device_file_of(card)});
        const auto numa_node = parse_integer(
            read_attribute(fmt::format("{}/sys/bus/pci/devices/{}/numa_node", options.root, card.pci_address)));
        gpu.numa_node = numa_node >= 0 ? numa_node : std::nullopt;
        gpu.can_open = gpu.file.empty() ? std::nullopt : std::optional(opens_device(options.root + gpu.file));
    }
    mark_allocated(cards, rank);
    mark_counted(cards, options, rank);
    return rank;
}

}  // namespace gresly
