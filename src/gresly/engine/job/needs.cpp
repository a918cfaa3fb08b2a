#include "gresly/engine/job/needs.hpp"

#include "gresly/engine/job/arithmetic.hpp"
#include "gresly/model/job_behaviours.hpp"

#include <algorithm>

namespace gresly {

std::optional<Located<std::int64_t>> default_for(std::optional<Located<std::int64_t>> JobDefaults::* setting,
                                                 const Partition& partition, const Cluster& cluster) {
    return partition.defaults.*setting ? partition.defaults.*setting : cluster.defaults.*setting;
}

Needs::Needs(const Demand& asked, const Partition& queue, const Cluster& site, Release slurm)
    : demand(asked), partition(queue), cluster(site), release(slurm), tasks(asked.tasks),
      tasks_per_node(asked.tasks_per_node), cpus_per_task(given_or(asked.cpus_per_task, 1)),
      whole_nodes(asked.exclusive || queue.exclusive || *site.gres.select == SelectPlugin::linear) {
    settle_nodes();
    settle_memory();
    if (std::ranges::any_of(demand.gres, &GresDemand::is_gpu)) {
        settle_gpu_cpus();
    }
}

void Needs::settle_gpu_cpus() {
    const auto usual = default_for(&JobDefaults::cpus_per_gpu, partition, cluster);
    const bool is_overridden =
        (demand.cpus_per_task > 0 || demand.tasks_per_gpu > 0) && has(behaviour::cpus_per_task_beats_default);
    cpus_per_gpu = given_or(demand.cpus_per_gpu, usual && !is_overridden ? usual->value : 0);
    std::int64_t gpus = 0;
    for (const GresDemand& gres : demand.gres) {
        gpus = plus(gpus, gres.is_gpu() ? total_of(gres) : 0);
    }
    if (cpus_per_gpu == 0 && gpus > 0 && tasks > 0 && has(behaviour::cpus_spread_over_gpus)) {
        even_cpus_per_gpu = total_cpus() / gpus;
    }
}

void Needs::settle_nodes() {
    min_nodes = given_or(demand.min_nodes, partition.min_nodes ? given_or(partition.min_nodes->value, 1) : 1);
    max_nodes = given_or(demand.max_nodes, partition.max_nodes ? partition.max_nodes->value : plenty);
    if (tasks == 0 && tasks_per_node > 0 && demand.max_nodes == 0 && has(behaviour::tasks_per_node_implies_one_node)) {
        max_nodes = min_nodes;
        tasks = times(min_nodes, tasks_per_node);
    }
    if (tasks > 0 && !has(behaviour::nodes_may_lack_tasks)) {
        max_nodes = std::min(max_nodes, std::max(tasks, min_nodes));
    }
    if (tasks == 0 && tasks_per_node > 0 && has(behaviour::tasks_per_node_bounds_nodes)) {
        max_nodes = std::min(max_nodes, times(min_nodes, tasks_per_node));
    }
    const bool has_total = std::ranges::any_of(demand.gres, [&](const auto& gres) { return total_of(gres) > 0; });
    wanted_nodes = demand.max_nodes > 0 && !has_total ? max_nodes : min_nodes;
    if (tasks_per_node == 0 && tasks > 0 && (demand.max_nodes == 1 || tasks == min_nodes)) {
        tasks_per_node = tasks / min_nodes;
    }
    for (const GresDemand& gres : demand.gres) {
        if (gres.is_gpu() && gres.per_node > 0 && demand.tasks_per_gpu > 0 && demand.max_nodes <= demand.min_nodes) {
            tasks_per_node = times(gres.per_node, demand.tasks_per_gpu);
        }
    }
}

void Needs::settle_memory() {
    const auto usual = [&](auto setting) {
        const auto found = default_for(setting, partition, cluster);
        return found ? found->value : 0;
    };
    const bool has_gpus = std::ranges::any_of(demand.gres, &GresDemand::is_gpu);
    if (demand.mem_per_node || demand.mem_per_cpu || demand.mem_per_gpu) {
        mem_per_node = demand.mem_per_node;
        mem_per_cpu = demand.mem_per_cpu.value_or(0);
        mem_per_gpu = demand.mem_per_gpu.value_or(0);
    } else if (has_gpus && usual(&JobDefaults::mem_per_gpu) > 0) {
        mem_per_gpu = usual(&JobDefaults::mem_per_gpu);
    } else if (!partition.defaults.mem_per_node && usual(&JobDefaults::mem_per_cpu) > 0) {
        mem_per_cpu = usual(&JobDefaults::mem_per_cpu);
    } else {
        mem_per_node = usual(&JobDefaults::mem_per_node);
    }
    // Slurm keeps within MaxMemPerCPU by giving each task more CPUs.
    if (const std::int64_t most = usual(&JobDefaults::max_mem_per_cpu); most > 0 && mem_per_cpu > most) {
        const std::int64_t factor = divide_up(mem_per_cpu, most);
        cpus_per_task = times(cpus_per_task, factor);
        mem_per_cpu = divide_up(mem_per_cpu, factor);
    }
}

std::int64_t Needs::cpus_per_node() const {
    const std::int64_t sharers = demand.overcommit ? 1 : given_or(demand.tasks_per_node, 1);
    const auto most = default_for(&JobDefaults::max_mem_per_cpu, partition, cluster);
    std::int64_t memory = demand.mem_per_node.value_or(0);
    // For --mem=0 Slurm reckons with the partition's first node, wherever the job goes.
    if (demand.mem_per_node == 0 && !partition.nodes.empty()) {
        memory = cluster.kind_of(partition.nodes.front()).memory_mb.value_or(0);
    }
    const std::int64_t for_memory = most && most->value > 0 ? divide_up(memory, most->value) : 0;
    return std::max({times(sharers, cpus_per_task), std::int64_t{demand.min_cpus_per_node}, for_memory});
}

std::int64_t Needs::total_cpus() const {
    if (tasks == 0 || demand.overcommit) {
        return times(min_nodes, cpus_per_node());
    }
    return times(tasks, cpus_per_task);
}

std::int64_t Needs::total_of(const GresDemand& gres) const {
    return given_or(gres.per_job, times(gres.per_task, demand.tasks));
}

std::int64_t Needs::least_of(const GresDemand& gres) const {
    return std::max({gres.per_node, times(gres.per_socket, demand.sockets_per_node),
                     times(gres.per_task, given_or(tasks_per_node, 1)), std::int64_t{1}});
}

}  // namespace gresly
