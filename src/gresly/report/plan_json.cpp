#include "gresly/report/findings_json.hpp"
#include "gresly/report/plan.hpp"

#include <nlohmann/json.hpp>

namespace gresly {
namespace {

Json variables_as_json(const Environment& environment) {
    Json variables = Json::object();
    for (const auto& [name, value] : environment) {
        variables[name] = value.known ? Json(value.text) : Json();
    }
    return variables;
}

Json grant_as_json(const NodeGrant& grant, const Cluster& cluster) {
    Json node = {{"name", cluster.nodes[grant.node].name},
                 {"cpus", grant.cpus.size()},
                 {"gpus", grant.gpus},
                 {"tasks", grant.tasks},
                 {"memory_mb", grant.memory_mb > 0 ? Json(grant.memory_mb) : Json()}};
    for (const DeviceShare& share : grant.shares) {
        node["shares"].push_back({{"name", share.name}, {"gpu", share.device}, {"count", share.count}});
    }
    return node;
}

Json rank_as_json(const StepOutcome& step, std::size_t index, const Plan& plan) {
    const Rank& rank = step.step.ranks[index];
    const Cluster& cluster = *plan.outcome.cluster;
    const GpuUse use = gpu_use(*step.tasks[index].processes);
    return {{"rank", rank.rank},
            {"node", cluster.nodes[rank.node].name},
            {"local_id", rank.local_id},
            {"gpus", rank.gpus},
            {"env", variables_as_json(gpu_variables_of_task(step, rank, cluster, plan.release))},
            {"opens", use.opens},
            {"lacks", use.lacks}};
}

/// What the batch script starts without srun.
Json processes_as_json(const Plan& plan) {
    Json all = Json::array();
    for (const Process& process : plan.outcome.script.processes) {
        const Location place = plan.sources.locate(process.command);
        const GpuUse use = gpu_use({&process, 1});
        all.push_back(
            {{"line", place.line ? Json(*place.line) : Json()},
             {"program", text_or_null(process.program)},
             {"node",
              plan.outcome.cluster->nodes[plan.outcome.admission.job.allocation.nodes[process.job_node].node].name},
             {"sees", use.sees ? Json(*use.sees) : Json()},
             {"opens", use.opens},
             {"lacks", use.lacks}});
    }
    return all;
}

Json step_as_json(const StepOutcome& outcome, const Plan& plan) {
    Json ranks = Json::array();
    for (std::size_t index = 0; index < outcome.tasks.size(); ++index) {
        ranks.push_back(rank_as_json(outcome, index, plan));
    }
    const Location place = plan.sources.locate(outcome.at);
    return {{"line", place.line ? Json(*place.line) : Json()},
            {"verdict", name_of(outcome.step.verdict())},
            {"slurm_message", text_or_null(outcome.slurm_message)},
            {"ranks", std::move(ranks)}};
}

}  // namespace

std::string plan_as_json(const Plan& plan) {
    const JobOutcome& outcome = plan.outcome;
    const Allocation& allocation = outcome.admission.job.allocation;
    Json nodes = Json::array();
    for (const NodeGrant& grant : allocation.nodes) {
        nodes.push_back(grant_as_json(grant, *outcome.cluster));
    }
    Json steps = Json::array();
    for (const StepOutcome& step : outcome.script.steps) {
        steps.push_back(step_as_json(step, plan));
    }
    // A verdict takes for granted that what was not checked has no effect.
    std::vector<std::string> assumptions = plan.diagnosis.assumptions;
    for (const Unchecked& each : plan.diagnosis.unchecked) {
        assumptions.push_back("this has no effect: " + each.what);
    }
    const auto waiting =
        std::ranges::find_if(plan.diagnosis.findings, [](const Finding& finding) { return finding.wait.has_value(); });
    return format_json(
        {{"schema", 1},
         {"slurm", plan.diagnosis.release ? Json(plan.diagnosis.release->name()) : Json()},
         {"verdict", name_of(outcome.verdict())},
         {"slurm_message", text_or_null(plan.slurm_message())},
         {"wait", waiting == plan.diagnosis.findings.end() ? Json() : wait_as_json(waiting->wait.value())},
         {"partition", text_or_null(outcome.partition())},
         {"nodes", std::move(nodes)},
         {"batch_env", variables_as_json(outcome.script.environment)},
         {"processes", processes_as_json(plan)},
         {"steps", std::move(steps)},
         {"findings", findings_as_json(plan.diagnosis.findings, plan.sources)},
         {"unchecked", unchecked_as_json(plan.diagnosis.unchecked, plan.sources)},
         {"assumptions", assumptions}});
}

}  // namespace gresly
