#include "gresly/engine/job/step_resources.hpp"

#include "gresly/engine/job/arithmetic.hpp"
#include "gresly/engine/job/free_resources.hpp"
#include "gresly/model/job_behaviours.hpp"

#include <algorithm>
#include <iterator>
#include <map>

namespace gresly {
namespace {

void remove_held(Indexes& free, const Indexes& held) {
    std::erase_if(free, [&](int index) { return std::ranges::binary_search(held, index); });
}

void subtract_step(NodeGrant& free, const NodeGrant& step, bool steps_hold_cpus) {
    remove_held(free.cpus, steps_hold_cpus ? step.cpus : Indexes{});
    remove_held(free.gpus, step.gpus);
    free.memory_mb = std::max<std::int64_t>(free.memory_mb - step.memory_mb, 0);
    for (const DeviceShare& held : step.shares) {
        for (DeviceShare& share : free.shares) {
            share.count -= share.device == held.device ? std::min(held.count, share.count) : 0;
        }
    }
    for (const CountedGres& held : step.other_gres) {
        for (CountedGres& stock : free.other_gres) {
            stock.count -= stock.name == held.name && stock.type == held.type ? std::min(held.count, stock.count) : 0;
        }
    }
}

/// The first `count` of some cores, taken from each socket in turn, a task's `share` at a time.
Indexes cores_round_sockets(const Indexes& cores, const CpuLayout& layout, std::int64_t count, std::int64_t share) {
    std::map<int, int> seen;
    std::vector<std::pair<std::int64_t, int>> turns;
    turns.reserve(cores.size());
    for (const int core : cores) {
        turns.emplace_back(seen[layout.socket_of(core)]++ / share, core);
    }
    std::ranges::sort(turns);
    Indexes taken;
    for (const auto& [turn, core] : std::span(turns).first(std::clamp<std::int64_t>(count, 0, std::ssize(turns)))) {
        taken.push_back(core);
    }
    return taken;
}

}  // namespace

Indexes StepResources::gpus_for(const NodeGrant& free, const GresRequest& gres) const {
    const NodeKind& kind = cluster_.kind_of(free.node);
    Indexes gpus = free.gpus;
    std::erase_if(gpus, [&](int index) { return !kind.gpus.is_unknown() && !has_type(device_of(kind, index), gres); });
    return gpus;
}

std::int64_t StepResources::supply_of(const NodeGrant& free, const GresRequest& gres) const {
    std::int64_t supply = gres.is_gpu() ? std::ssize(gpus_for(free, gres)) : 0;
    for (const DeviceShare& share : free.shares) {
        supply = plus(supply, share.name == gres.name ? share.count : 0);
    }
    for (const CountedGres& stock : free.other_gres) {
        supply = plus(supply, is_stock_of(stock, gres) ? stock.count : 0);
    }
    return supply;
}

void StepResources::take_gres(const NodeGrant& free, const GresRequest& gres, std::int64_t count,
                              NodeGrant& grant) const {
    if (gres.is_gpu()) {
        const NodeKind& kind = cluster_.kind_of(free.node);
        const CpuShape shape = CpuShape::of(kind);
        Indexes gpus = gpus_for(free, gres);
        remove_held(gpus, grant.gpus);
        std::ranges::stable_partition(gpus, [&](int index) {
            return std::ranges::any_of(free.cpus,
                                       [&](int cpu) { return is_near(device_of(kind, index), shape.socket_of(cpu)); });
        });
        grant.gpus.insert(grant.gpus.end(), gpus.begin(), gpus.begin() + std::min(count, std::ssize(gpus)));
        std::ranges::sort(grant.gpus);
    }
    for (const DeviceShare& share : free.shares) {
        if (const std::int64_t part = std::min(count, share.count); share.name == gres.name && part > 0) {
            grant.shares.push_back({share.name, share.device, part});
            count -= part;
        }
    }
    for (const CountedGres& stock : free.other_gres) {
        if (const std::int64_t part = std::min(count, stock.count); is_stock_of(stock, gres) && part > 0) {
            grant.other_gres.push_back({stock.name, stock.type, part});
            count -= part;
        }
    }
}

Indexes StepResources::cpus_for(const NodeGrant& free, const NodeGrant& grant) const {
    const ResourceRequest& resources = step_.resources;
    const NodeKind& kind = cluster_.kind_of(free.node);
    const CpuShape shape = CpuShape::of(kind);
    Indexes near;
    Indexes far;
    for (std::size_t index = 0; index < free.cpus.size(); index += shape.cpus_per_core) {
        const int cpu = free.cpus[index];
        const bool is_beside_gpu = std::ranges::any_of(
            grant.gpus, [&](int gpu) { return is_near(device_of(kind, gpu), shape.socket_of(cpu)); });
        (is_beside_gpu ? near : far).push_back(shape.core_of(cpu));
    }
    const std::int64_t cpus = std::max(times(grant.tasks, given_or(resources.cpus_per_task, 1)),
                                       times(std::ssize(grant.gpus), resources.cpus_per_gpu));
    const std::int64_t wanted = divide_up(cpus, shape.usable_per_core(resources));
    if (!step_.is_exact && (std::ssize(near) < wanted || !release_.has(behaviour::step_keeps_to_gpu_cores))) {
        return free.cpus;
    }
    const std::int64_t share = given_or(wanted / given_or(grant.tasks, 1), 1);
    Indexes cores = step_.is_exact ? cores_round_sockets(near, shape.layout, wanted, share) : near;
    std::ranges::copy(cores_round_sockets(far, shape.layout, wanted - std::ssize(cores), share),
                      std::back_inserter(cores));
    std::ranges::sort(cores);
    return shape.cpus_of(cores);
}

void StepResources::take_cpus_and_memory(const NodeGrant& free, NodeGrant& grant) const {
    const ResourceRequest& resources = step_.resources;
    grant.cpus = cpus_for(free, grant);
    if (cluster_.schedules_memory) {
        grant.memory_mb = resources.mem_per_node.value_or(
            plus(times(resources.mem_per_cpu.value_or(0), usable_cpus(grant, resources, cluster_)),
                 times(resources.mem_per_gpu.value_or(0), std::ssize(grant.gpus))));
    }
}

std::vector<NodeGrant> left_of(std::vector<NodeGrant> nodes, const InUse& steps, bool steps_hold_cpus) {
    for (const NodeGrant& step : steps) {
        const auto node = std::ranges::lower_bound(nodes, step.node, {}, &NodeGrant::node);
        if (node != nodes.end() && node->node == step.node) {
            subtract_step(*node, step, steps_hold_cpus);
        }
    }
    return nodes;
}

}  // namespace gresly
