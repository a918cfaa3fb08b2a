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

std::int64_t gpus_in_all(const ResourceRequest& resources, const GresRequest& gres) {
    const std::int64_t for_tasks = resources.tasks_per_gpu > 0 && gres.per_node == 0 && gres.per_socket == 0
                                       ? divide_up(resources.tasks, resources.tasks_per_gpu)
                                       : bounded(gres.per_task) * resources.tasks;
    return bounded(std::max(gres.per_job, for_tasks));
}

std::int64_t nodes_for(const ResourceRequest& resources, const GresRequest& gres) {
    const std::int64_t total = gpus_in_all(resources, gres);
    if (gres.per_node > 0) {
        return divide_up(total, bounded(gres.per_node));
    }
    if (gres.per_socket > 0) {
        return divide_up(total, bounded(gres.per_socket) * std::max(resources.sockets_per_node, 1));
    }
    if (gres.per_task > 0) {
        const std::int64_t tasks = std::max<std::int64_t>(usual_gpus_in_a_node / gres.per_task, 1);
        return divide_up(total / gres.per_task, resources.tasks_per_node > 0 ? resources.tasks_per_node : tasks);
    }
    return divide_up(total, usual_gpus_in_a_node);
}

std::int64_t tasks_in_a_node(const ResourceRequest& resources) {
    if (resources.tasks_per_node > 0) {
        return bounded(resources.tasks_per_node);
    }
    const std::int64_t by_socket = std::int64_t{resources.tasks_per_socket} * std::max(resources.sockets_per_node, 1);
    return bounded(std::max({divide_up(resources.tasks, assumed_node_count(resources)), by_socket, std::int64_t{1}}));
}

std::int64_t count_in_a_node(const ResourceRequest& resources, const GresRequest& gres) {
    return std::max({gres.per_node, bounded(gres.per_socket) * std::max(resources.sockets_per_node, 1),
                     bounded(gres.per_task) * tasks_in_a_node(resources),
                     divide_up(gpus_in_all(resources, gres), assumed_node_count(resources))});
}

void assume_gres(NodeKind& kind, const ResourceRequest& resources, std::span<const Gpu> seen) {
    std::vector<Device> devices;
    for (const GresRequest& gres : resources.gres) {
        const std::int64_t count = count_in_a_node(resources, gres);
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

void assume_cpus(NodeKind& kind, const ResourceRequest& resources) {
    const std::int64_t gpus = std::ssize(kind.gpus.or_empty());
    const std::int64_t tasks = bounded(std::max(tasks_in_a_node(resources), gpus * resources.tasks_per_gpu));
    const std::int64_t by_tasks = resources.tasks_per_socket > 0 ? divide_up(tasks, resources.tasks_per_socket) : 1;
    const std::int64_t sockets =
        std::min<std::int64_t>(std::max<std::int64_t>(resources.sockets_per_node, by_tasks), 64);
    const std::int64_t cpus = std::max({tasks * std::max(resources.cpus_per_task, 1), gpus * resources.cpus_per_gpu,
                                        std::int64_t{resources.min_cpus_per_node}, sockets * resources.cores_per_socket,
                                        resources.exclusive ? cpus_of_a_whole_node : 1});
    const CpuLayout layout{.sockets = static_cast<int>(sockets),
                           .cores_per_socket =
                               static_cast<int>(divide_up(std::min(cpus, most_cpus_in_a_node), sockets)),
                           .threads_per_core = std::clamp(resources.threads_per_core, 1, 8)};
    kind.layout = Fact<CpuLayout>::assumed(layout);
    kind.cpus = Fact<int>::assumed(layout.threads());
}

void assume_memory(NodeKind& kind, const ResourceRequest& resources) {
    constexpr std::int64_t most_megabytes = std::int64_t{1} << 40U;
    const auto megabytes = [&](std::optional<std::int64_t> asked) {
        return std::min(asked.value_or(0), most_megabytes);
    };
    const std::int64_t needed = std::max(
        {megabytes(resources.mem_per_node),
         megabytes(resources.mem_per_cpu) * bounded(kind.cpus.value_or(kind.layout.value_or(single_cpu).threads())),
         megabytes(resources.mem_per_gpu) * std::ssize(kind.gpus.or_empty())});
    if (needed > 0) {
        kind.memory_mb = Fact<std::int64_t>::assumed(needed);
    }
}

}  // namespace

int assumed_node_count(const ResourceRequest& resources) {
    auto nodes =
        std::ranges::max(std::to_array<std::int64_t>({resources.min_nodes, std::ssize(resources.required_nodes), 1}));
    if (resources.tasks_per_node > 0) {
        nodes = std::max(nodes, divide_up(resources.tasks, resources.tasks_per_node));
    } else {
        const std::int64_t cpus = bounded(resources.tasks) * std::max(resources.cpus_per_task, 1);
        nodes = std::max(nodes, std::min<std::int64_t>(divide_up(cpus, usual_cpus_in_a_node), resources.tasks));
    }
    for (const GresRequest& gres : resources.gres) {
        nodes = std::max(nodes, gres.is_gpu() ? nodes_for(resources, gres) : 1);
    }
    if (resources.max_nodes > 0) {
        nodes = std::min<std::int64_t>(nodes, resources.max_nodes);
    }
    return static_cast<int>(std::min<std::int64_t>(nodes, 100'000));
}

void assume_the_unknown(NodeKind& kind, const ResourceRequest& resources, std::span<const Gpu> seen) {
    if (kind.gpus.is_unknown()) {
        assume_gres(kind, resources, seen);
    }
    if (kind.layout.is_unknown() && kind.cpus.is_unknown()) {
        assume_cpus(kind, resources);
    }
    if (kind.memory_mb.is_unknown()) {
        assume_memory(kind, resources);
    }
}

}  // namespace gresly
