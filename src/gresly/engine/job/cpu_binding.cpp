#include "gresly/engine/job/cpu_binding.hpp"

#include "gresly/base/text.hpp"
#include "gresly/engine/job/arithmetic.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace gresly {
namespace {

enum class BindingUnit : std::uint8_t { none, thread, core, socket };

std::optional<BindingUnit> stated_unit(const Request& request) {
    const GivenOption* given = request.find(Option::cpu_bind);
    if (given == nullptr) {
        return std::nullopt;
    }
    std::optional<BindingUnit> unit;
    for (const std::string_view word : split(given->value.text, ',')) {
        if (word.starts_with("no")) {
            unit = BindingUnit::none;
        } else if (word.starts_with("thread")) {
            unit = BindingUnit::thread;
        } else if (word.starts_with("core")) {
            unit = BindingUnit::core;
        } else if (word.starts_with("socket") || word.starts_with("ldom")) {
            unit = BindingUnit::socket;
        }
    }
    return unit;
}

/// The usable CPUs of each socket that has any.
std::vector<std::deque<int>> cpus_by_socket(const NodeGrant& node, const CpuShape& shape, int usable_per_core) {
    std::map<int, std::deque<int>> found;
    for (const int cpu : node.cpus) {
        if (cpu % shape.cpus_per_core < usable_per_core) {
            found[shape.socket_of(cpu)].push_back(cpu);
        }
    }
    std::vector<std::deque<int>> sockets;
    sockets.reserve(found.size());
    for (auto& [socket, cpus] : found) {
        sockets.push_back(std::move(cpus));
    }
    return sockets;
}

/// Left to itself, Slurm binds only where the tasks' CPUs equal the step's whole sockets, cores or threads in number.
BindingUnit automatic_unit(const NodeGrant& node, const CpuShape& shape, const ResourceRequest& resources,
                           std::int64_t each) {
    if (resources.threads_per_core > 0) {
        return BindingUnit::thread;
    }
    const int usable = shape.usable_per_core(resources);
    const std::int64_t wanted = times(node.tasks, each);
    const std::int64_t cores = std::ssize(node.cpus) / shape.cpus_per_core;
    const auto whole_sockets = std::ranges::count_if(cpus_by_socket(node, shape, 1), [&](const auto& cpus) {
        return std::ssize(cpus) == shape.layout.cores_per_socket;
    });
    if (wanted == whole_sockets && cores == whole_sockets * shape.layout.cores_per_socket) {
        return BindingUnit::socket;
    }
    if (wanted == cores) {
        return BindingUnit::core;
    }
    return wanted == cores * usable ? BindingUnit::thread : BindingUnit::none;
}

/// Each task starts on the socket after the last one's, and spills over to the next when that is full.
std::vector<Indexes> deal_cpus(const std::vector<std::deque<int>>& all, int tasks, std::int64_t each, bool in_blocks) {
    std::vector<Indexes> dealt(tasks);
    auto free = all;
    std::size_t socket = 0;
    for (Indexes& cpus : dealt) {
        while (std::ssize(cpus) < each) {
            if (std::ranges::all_of(free, &std::deque<int>::empty)) {
                free = all;
            }
            while (free[socket].empty()) {
                socket = (socket + 1) % free.size();
            }
            cpus.push_back(free[socket].front());
            free[socket].pop_front();
        }
        socket = in_blocks ? socket : (socket + 1) % free.size();
    }
    return dealt;
}

}  // namespace

std::vector<Indexes> bind_cpus(const NodeGrant& node, const CpuShape& shape, const StepRequest& step,
                               const Cluster& cluster) {
    const ResourceRequest& resources = step.resources;
    const std::int64_t for_gpus = step.is_exact ? times(resources.cpus_per_gpu, std::ssize(node.gpus)) : 0;
    const std::int64_t wanted = given_or(resources.cpus_per_task, given_or(for_gpus / given_or(node.tasks, 1), 1));
    const BindingUnit unit = stated_unit(step.request).value_or(automatic_unit(node, shape, resources, wanted));
    if (unit == BindingUnit::none || !cluster.binds_cpus.value_or(true) || node.cpus.empty()) {
        return std::vector<Indexes>(node.tasks);
    }
    const std::int64_t each = std::min(wanted, std::ssize(node.cpus));
    const bool has_core_each = times(node.tasks, each) <= std::ssize(node.cpus) / shape.cpus_per_core;
    const int usable = unit != BindingUnit::thread && has_core_each ? 1 : shape.usable_per_core(resources);
    auto dealt = deal_cpus(cpus_by_socket(node, shape, usable), node.tasks, each,
                           resources.block_sockets || cluster.fills_sockets_in_turn);
    const auto unit_of = [&](int cpu) {
        if (unit == BindingUnit::socket) {
            return shape.socket_of(cpu);
        }
        return unit == BindingUnit::core ? shape.core_of(cpu) : cpu;
    };
    for (Indexes& cpus : dealt) {
        std::ranges::transform(cpus, cpus.begin(), unit_of);
        std::ranges::sort(cpus);
        Indexes widened = node.cpus;
        std::erase_if(widened, [&](int cpu) { return !std::ranges::binary_search(cpus, unit_of(cpu)); });
        cpus = std::move(widened);
    }
    return dealt;
}

}  // namespace gresly
