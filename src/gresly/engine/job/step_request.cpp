#include "gresly/engine/job/step_request.hpp"

#include "gresly/base/text.hpp"
#include "gresly/engine/job/arithmetic.hpp"
#include "gresly/engine/job/conflicts.hpp"
#include "gresly/engine/job/gres_list.hpp"
#include "gresly/engine/job/room.hpp"
#include "gresly/engine/job/values.hpp"
#include "gresly/model/job_behaviours.hpp"

#include <algorithm>

namespace gresly {
namespace {

bool is_inherited(const Request& request, Option option) {
    const GivenOption* given = request.find(option);
    return given != nullptr && given->origin == Origin::variable;
}

bool is_typed(const Request& request, Option option) {
    return request.has(option) && !is_inherited(request, option);
}

/// Removes an inherited option if any of its rivals is on the command line.
void yield_to(Request& request, Option inherited, std::initializer_list<Option> rivals) {
    if (is_inherited(request, inherited) &&
        std::ranges::any_of(rivals, [&](Option rival) { return is_typed(request, rival); })) {
        request.remove(inherited);
    }
}

bool asks_for_gres(const Request& request) {
    const GivenOption* tres = request.find(Option::tres_per_task);
    return (tres != nullptr && contains(tres->value.text, "gres")) ||
           !given_among(request, {Option::gres, Option::gpus, Option::gpus_per_node, Option::gpus_per_socket,
                                  Option::gpus_per_task})
                .empty();
}

Request with_inheritance(Request request, Release release) {
    std::erase_if(request.settings, [&](const GivenOption& given) {
        const bool concerns_jobs =
            given.option == Option::partition || given.option == Option::constraint || given.option == Option::time;
        const bool is_unread =
            (given.variable == "SLURM_CPUS_PER_TASK" && !release.has(behaviour::step_inherits_cpus_per_task)) ||
            (given.origin == Origin::variable && !release.has(series_with_option(given.name)));
        return concerns_jobs || is_unread;
    });
    for (const Option memory : {Option::mem, Option::mem_per_cpu, Option::mem_per_gpu}) {
        yield_to(request, memory, {Option::mem, Option::mem_per_cpu, Option::mem_per_gpu});
    }
    yield_to(request, Option::cpus_per_gpu, {Option::cpus_per_task});
    yield_to(request, Option::cpus_per_task, {Option::cpus_per_gpu});
    yield_to(request, Option::tres_bind, {Option::gpu_bind});
    if (const GivenOption* binding = request.find(Option::tres_bind);
        binding != nullptr && contains(binding->value.text, "per_task")) {
        yield_to(request, Option::tres_bind, {Option::gpus_per_task});
    }
    yield_to(request, Option::tres_per_task, {Option::gpus_per_task});
    return request;
}

Checked<> read_step_gres(StepRequest& step, const Job& job, const Cluster& cluster, Release release) {
    Request& request = step.request;
    const Demand& demand = step.demand;
    if (demand.tasks_per_gpu > 0 && demand.tasks % demand.tasks_per_gpu != 0 && !asks_for_gres(request) &&
        release.has(behaviour::tasks_per_gpu_is_checked)) {
        return refuse(Objection::gpus_not_a_multiple, given_among(request, {Option::ntasks, Option::ntasks_per_gpu}),
                      demand.tasks, demand.tasks_per_gpu);
    }
    // --gres has no variable: the controller falls back on the job's.
    if (const GivenOption* of_job = job.request.find(Option::gres); of_job != nullptr && !asks_for_gres(request)) {
        request.settings.push_back(*of_job);
    }
    if (const GivenOption* given = request.find(Option::gres);
        given != nullptr && equal_ignoring_case(given->value.text, "none")) {
        return {};
    }
    return read_gres(request, cluster.gres, release).and_then([&](std::vector<GresDemand> gres) {
        step.demand.gres = std::move(gres);
        return release.has(behaviour::step_checks_typed_and_untyped) ? check_typing(step.demand.gres, request)
                                                                     : Checked<>();
    });
}

Checked<> settle_step_nodes(StepRequest& step, const Job& job, std::vector<Notice>& notices) {
    Demand& demand = step.demand;
    const int in_job = static_cast<int>(job.allocation.nodes.size());
    const bool is_stated = is_typed(step.request, Option::nodes);
    if (!is_stated) {
        const int listed = static_cast<int>(demand.required_nodes.size());
        demand.min_nodes = demand.max_nodes = listed > 0 ? listed : in_job;
    }
    if (demand.min_nodes > in_job) {
        return refuse(Objection::step_exceeds_nodes, given_among(step.request, {Option::nodes, Option::nodelist}),
                      demand.min_nodes, in_job);
    }
    demand.max_nodes = std::clamp(demand.max_nodes, 1, in_job);
    if (demand.tasks > 0 && demand.tasks < demand.min_nodes && is_stated) {
        notices.push_back(
            {Notice::Kind::nodes_reduced, given_among(step.request, {Option::nodes, Option::ntasks}), demand.tasks});
    }
    if (demand.tasks > 0) {
        demand.max_nodes = std::min(demand.max_nodes, demand.tasks);
    }
    demand.min_nodes = std::clamp(demand.min_nodes, 1, demand.max_nodes);
    return {};
}

/// With -c and no task count, srun starts as many tasks as the job's CPUs hold.
std::int64_t tasks_by_default(const Demand& demand, const Job& job, const Cluster& cluster) {
    if (demand.tasks_per_node > 0 || demand.cpus_per_task == 0) {
        return times(demand.max_nodes, given_or(demand.tasks_per_node, 1));
    }
    std::int64_t tasks = 0;
    for (const NodeGrant& node : std::span(job.allocation.nodes).first(demand.max_nodes)) {
        tasks += std::max<std::int64_t>(usable_cpus(node, demand, cluster) / demand.cpus_per_task, 1);
    }
    return tasks;
}

void settle_step_tasks(StepRequest& step, const Job& job, const Cluster& cluster, std::vector<Notice>& notices) {
    Demand& demand = step.demand;
    if (demand.tasks_per_gpu > 0) {
        std::int64_t gpus = 0;
        for (const GresDemand& gres : demand.gres) {
            gpus = plus(gpus, gres.is_gpu() ? given_or(times(gres.per_node, demand.max_nodes), gres.per_job) : 0);
        }
        demand.tasks = std::max(demand.tasks, to_int(times(gpus, demand.tasks_per_gpu)));
        if (demand.gres.empty() && demand.tasks >= demand.tasks_per_gpu) {
            demand.gres.push_back(
                {.name = "gpu", .per_job = demand.tasks / demand.tasks_per_gpu, .option = Option::ntasks_per_gpu});
        }
    }
    if (demand.tasks == 0) {
        demand.tasks = to_int(tasks_by_default(demand, job, cluster));
    }
    if (demand.tasks_per_node > 0 && divide_up(demand.tasks, demand.max_nodes) != demand.tasks_per_node) {
        if (is_typed(step.request, Option::ntasks_per_node)) {
            notices.push_back({Notice::Kind::tasks_per_node_ignored,
                               given_among(step.request, {Option::ntasks_per_node, Option::ntasks}), demand.tasks});
        }
        demand.tasks_per_node = 0;
    }
}

}  // namespace

Checked<StepRequest> read_step_request(const Request& srun, const Job& job, const Cluster& cluster, Release release,
                                       std::vector<Notice>& notices) {
    if (!srun.components.empty()) {
        return refuse(Objection::heterogeneous_job, {});
    }
    StepRequest step{.request = with_inheritance(srun, release)};
    return read_values(step.request, release)
        .and_then([&](Demand demand) {
            step.demand = std::move(demand);
            return check_exclusions(step.request, step.demand, release);
        })
        .and_then([&] { return read_step_gres(step, job, cluster, release); })
        .and_then([&] { return settle_step_nodes(step, job, notices); })
        .map([&] {
            settle_step_tasks(step, job, cluster, notices);
            const bool states_cpus = step.demand.cpus_per_task > 0 ||
                                     (step.demand.cpus_per_gpu > 0 && release.has(behaviour::cpus_per_gpu_is_exact));
            step.is_exact = !step.request.has(Option::whole) &&
                            (step.request.has(Option::exact) || step.demand.exclusive ||
                             (states_cpus && release.has(behaviour::cpus_per_task_implies_exact)));
            return std::move(step);
        });
}

}  // namespace gresly
