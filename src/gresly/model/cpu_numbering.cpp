#include "gresly/model/cpu_numbering.hpp"

#include <algorithm>
#include <set>

namespace gresly {
namespace {

enum class Siblings : std::uint8_t { after_all_cores, adjacent };

/// The same number for all threads of a core.
int core_label(int cpu, const CpuLayout& layout, Siblings siblings) {
    return siblings == Siblings::adjacent ? cpu / layout.threads_per_core : cpu % layout.cores();
}

/// Nothing unless the ids hold every thread of their cores.
std::optional<Indexes> whole_core_labels(const Indexes& cpus, const CpuLayout& layout, Siblings siblings) {
    std::set<int> labels;
    for (const int cpu : cpus) {
        labels.insert(core_label(cpu, layout, siblings));
    }
    const bool whole = !cpus.empty() && cpus.back() < layout.threads() &&
                       std::ssize(labels) * layout.threads_per_core == std::ssize(cpus);
    return whole ? std::optional(Indexes(labels.begin(), labels.end())) : std::nullopt;
}

std::optional<std::vector<int>> cores_in_numbering(const std::map<int, Indexes>& numa_cpus, const CpuLayout& layout,
                                                   Siblings siblings) {
    std::map<int, int> core_of_label;
    for (const auto& [node, cpus] : numa_cpus) {
        for (const int label : whole_core_labels(cpus, layout, siblings).value_or(Indexes())) {
            core_of_label.try_emplace(label, static_cast<int>(core_of_label.size()));
        }
    }
    if (std::ssize(core_of_label) != layout.cores()) {
        return std::nullopt;
    }
    std::vector<int> core_of_cpu = index_range(0, layout.threads());
    for (int& cpu : core_of_cpu) {
        cpu = core_of_label[core_label(cpu, layout, siblings)];
    }
    return core_of_cpu;
}

}  // namespace

std::optional<std::vector<int>> cores_from_numa_nodes(const std::map<int, Indexes>& numa_cpus,
                                                      const CpuLayout& layout) {
    if (numa_cpus.empty() || std::ssize(numa_cpus) % layout.sockets != 0) {
        return std::nullopt;
    }
    auto cores = cores_in_numbering(numa_cpus, layout, Siblings::after_all_cores);
    return cores ? cores : cores_in_numbering(numa_cpus, layout, Siblings::adjacent);
}

std::optional<Indexes> cores_of_cpus(const Indexes& cpus, const std::vector<int>& core_of_cpu) {
    std::set<int> cores;
    for (const int cpu : cpus) {
        cores.insert(cpu < std::ssize(core_of_cpu) ? core_of_cpu[static_cast<std::size_t>(cpu)] : -1);
    }
    return cores.empty() || cores.contains(-1) ? std::nullopt : std::optional(Indexes(cores.begin(), cores.end()));
}

std::optional<Indexes> cores_of_cpus(const Indexes& cpus, const CpuLayout& layout) {
    if (std::optional<Indexes> labels = whole_core_labels(cpus, layout, Siblings::after_all_cores)) {
        if (labels->back() - labels->front() + 1 == std::ssize(*labels)) {
            return labels;
        }
        const int socket = labels->front();
        const bool alternates =
            std::ssize(*labels) == layout.cores_per_socket &&
            std::ranges::all_of(*labels, [&](int label) { return label % layout.sockets == socket; });
        return alternates ? std::optional(index_range(socket * layout.cores_per_socket, layout.cores_per_socket))
                          : std::nullopt;
    }
    // A job's share of a socket's first threads looks like adjacent threads, so only a whole socket counts.
    const std::optional<Indexes> labels = whole_core_labels(cpus, layout, Siblings::adjacent);
    const bool is_socket = labels && *labels == index_range(layout.socket_of(labels->front()) * layout.cores_per_socket,
                                                            layout.cores_per_socket);
    return is_socket ? labels : std::nullopt;
}

}  // namespace gresly
