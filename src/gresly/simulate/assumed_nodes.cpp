#include "gresly/simulate/assumed_nodes.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/engine/job/arithmetic.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

constexpr std::int64_t usual_gpus_in_a_node = 8;
constexpr std::int64_t usual_cpus_in_a_node = 256;
constexpr std::int64_t most_cpus_in_a_node = 4096;
/// For a job that takes whole nodes, and so need not say how much it uses.
constexpr std::int64_t cpus_of_a_whole_node = 128;

/// Counts past this fit no cluster, and their products must not overflow.
std::int64_t bounded(std::int64_t count) {
    return std::min<std::int64_t>(count, limits::ranks);
}

std::int64_t gpus_in_all(const Demand& demand, const GresDemand& gres) {
    const std::int64_t for_tasks = demand.tasks_per_gpu > 0 && gres.per_node == 0 && gres.per_socket == 0
                                       ? divide_up(demand.tasks, demand.tasks_per_gpu)
                                       : bounded(gres.per_task) * demand.tasks;
    return bounded(std::max(gres.per_job, for_tasks));
}

std::int64_t nodes_for(const Demand& demand, const GresDemand& gres) {
    const std::int64_t total = gpus_in_all(demand, gres);
    if (gres.per_node > 0) {
        return divide_up(total, bounded(gres.per_node));
    }
    if (gres.per_socket > 0) {
        return divide_up(total, bounded(gres.per_socket) * std::max(demand.sockets_per_node, 1));
    }
    if (gres.per_task > 0) {
        const std::int64_t tasks = std::max<std::int64_t>(usual_gpus_in_a_node / gres.per_task, 1);
        return divide_up(total / gres.per_task, demand.tasks_per_node > 0 ? demand.tasks_per_node : tasks);
    }
    return divide_up(total, usual_gpus_in_a_node);
}

std::int64_t tasks_in_a_node(const Demand& demand) {
    if (demand.tasks_per_node > 0) {
        return bounded(demand.tasks_per_node);
    }
    const std::int64_t by_socket = std::int64_t{demand.tasks_per_socket} * std::max(demand.sockets_per_node, 1);
    return bounded(std::max({divide_up(demand.tasks, assumed_node_count(demand)), by_socket, std::int64_t{1}}));
}

std::int64_t count_in_a_node(const Demand& demand, const GresDemand& gres) {
    return std::max({gres.per_node, bounded(gres.per_socket) * std::max(demand.sockets_per_node, 1),
                     bounded(gres.per_task) * tasks_in_a_node(demand),
                     divide_up(gpus_in_all(demand, gres), assumed_node_count(demand))});
}

void assume_gres(NodeKind& kind, const Demand& demand, std::span<const Gpu> seen) {
    std::vector<Device> devices;
    for (const GresDemand& gres : demand.gres) {
        const std::int64_t count = count_in_a_node(demand, gres);
        if (gres.is_gpu()) {
            const auto room = most_gpus_in_a_node - std::ssize(devices);
            devices.insert(devices.end(), static_cast<std::size_t>(std::clamp<std::int64_t>(count, 0, room)),
                           {.type = gres.type});
        } else if (gres.is_share()) {
            devices.emplace_back(Device{.type = gres.type}).shares(gres.name) = count;
        } else {
            kind.other_gres.push_back({gres.name, gres.type, count});
        }
    }
    if (seen.size() > devices.size()) {
        devices.resize(seen.size(), devices.empty() ? Device{} : devices.back());
    }
    kind.gpus = Fact<std::vector<Device>>::assumed(std::move(devices), seen.empty() ? Span{} : seen.front().at);
}

void assume_cpus(NodeKind& kind, const Demand& demand) {
    const std::int64_t gpus = std::ssize(*kind.gpus);
    const std::int64_t tasks = bounded(std::max(tasks_in_a_node(demand), gpus * demand.tasks_per_gpu));
    const std::int64_t by_tasks = demand.tasks_per_socket > 0 ? divide_up(tasks, demand.tasks_per_socket) : 1;
    const std::int64_t sockets = std::min<std::int64_t>(std::max<std::int64_t>(demand.sockets_per_node, by_tasks), 64);
    const std::int64_t cpus = std::max({tasks * std::max(demand.cpus_per_task, 1), gpus * demand.cpus_per_gpu,
                                        std::int64_t{demand.min_cpus_per_node}, sockets * demand.cores_per_socket,
                                        demand.exclusive ? cpus_of_a_whole_node : 1});
    const CpuLayout layout{.sockets = static_cast<int>(sockets),
                           .cores_per_socket =
                               static_cast<int>(divide_up(std::min(cpus, most_cpus_in_a_node), sockets)),
                           .threads_per_core = std::clamp(demand.threads_per_core, 1, 8)};
    kind.layout = Fact<CpuLayout>::assumed(layout);
    kind.cpus = Fact<int>::assumed(layout.threads());
}

void assume_memory(NodeKind& kind, const Demand& demand) {
    constexpr std::int64_t most_megabytes = std::int64_t{1} << 40U;
    const auto megabytes = [&](std::optional<std::int64_t> asked) {
        return std::min(asked.value_or(0), most_megabytes);
    };
    const std::int64_t needed =
        std::max({megabytes(demand.mem_per_node),
                  megabytes(demand.mem_per_cpu) * bounded(kind.cpus.value_or(kind.layout->threads())),
                  megabytes(demand.mem_per_gpu) * std::ssize(*kind.gpus)});
    if (needed > 0) {
        kind.memory_mb = Fact<std::int64_t>::assumed(needed);
    }
}

}  // namespace

int assumed_node_count(const Demand& demand) {
    auto nodes =
        std::ranges::max(std::to_array<std::int64_t>({demand.min_nodes, std::ssize(demand.required_nodes), 1}));
    if (demand.tasks_per_node > 0) {
        nodes = std::max(nodes, divide_up(demand.tasks, demand.tasks_per_node));
    } else {
        const std::int64_t cpus = bounded(demand.tasks) * std::max(demand.cpus_per_task, 1);
        nodes = std::max(nodes, std::min<std::int64_t>(divide_up(cpus, usual_cpus_in_a_node), demand.tasks));
    }
    for (const GresDemand& gres : demand.gres) {
        nodes = std::max(nodes, gres.is_gpu() ? nodes_for(demand, gres) : 1);
    }
    if (demand.max_nodes > 0) {
        nodes = std::min<std::int64_t>(nodes, demand.max_nodes);
    }
    return static_cast<int>(std::min<std::int64_t>(nodes, 100'000));
}

void assume_the_unknown(NodeKind& kind, const Demand& demand, std::span<const Gpu> seen) {
    if (kind.gpus.is_unknown()) {
        assume_gres(kind, demand, seen);
    }
    if (kind.layout.is_unknown() && kind.cpus.is_unknown()) {
        assume_cpus(kind, demand);
    }
    if (kind.memory_mb.is_unknown()) {
        assume_memory(kind, demand);
    }
}

}  // namespace gresly
