#include "gresly/base/wording.hpp"
#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/probed.hpp"
#include "gresly/diagnose/rules/programs/examined_script.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace gresly {
namespace {

/// The gravest, since the ranks of a step mostly share a fault.
std::optional<Finding> find_probed_fault(const Context& context) {
    std::optional<Finding> gravest;
    std::int64_t others = 0;
    for (const ProbedRank& rank : context.evidence.probes) {
        std::optional<Finding> fault = fault_of(rank);
        others += static_cast<int>(fault && gravest);
        if (fault && (!gravest || fault->severity < gravest->severity)) {
            gravest = std::move(fault);
        }
    }
    if (gravest && others > 0) {
        gravest->notes.push_back(
            fmt::format("{} of the probe {} a fault", counted(others, "other line"), others == 1 ? "shows" : "show"));
    }
    return gravest;
}

/// Which GPUs a job gets depends on the other jobs, so only counts are compared.
std::string difference_from(const ProbedRank& measured, const Rank& predicted, const Process& process) {
    if (measured.local_id.value_or(predicted.local_id) != predicted.local_id) {
        return fmt::format("is task {} of its node, where task {} was predicted", measured.local_id.value_or(0),
                           predicted.local_id);
    }
    if (!measured.runtime.empty() && process.view.gpus.is_known() &&
        measured.devices != std::ssize(process.view.gpus.value())) {
        return fmt::format("sees {}, where {} was predicted", counted(measured.devices, "GPU"),
                           process.view.gpus.value().size());
    }
    const std::int64_t openable = std::ssize(measured.where(&ProbedGpu::can_open));
    return predicted.can_open && openable > std::ssize(*predicted.can_open)
               ? fmt::format("can open {}, where ConstrainDevices should leave it {}", counted(openable, "GPU"),
                             predicted.can_open->size())
               : "";
}

std::optional<Finding> find_unpredicted(const ExaminedScript& script) {
    const auto is_probe = [](const Run& run) {
        return run.step != nullptr && run.first().program == "gresly" && !run.first().launcher;
    };
    const std::vector<ProbedRank>& probes = script.context.evidence.probes;
    const auto run = std::ranges::find_if(script.runs, is_probe);
    const auto is_of_other_step = [&](const ProbedRank& each) {
        return each.job != probes.front().job || each.step != probes.front().step;
    };
    // With several steps or jobs it cannot be told which lines are whose.
    if (probes.empty() || std::ranges::count_if(script.runs, is_probe) != 1 ||
        std::ranges::any_of(probes, is_of_other_step) || script.context.evidence.jobs.size() > 1) {
        return std::nullopt;
    }
    for (const ProbedRank& measured : probes) {
        const auto task = static_cast<std::size_t>(measured.rank.value_or(0));
        const std::string difference =
            task < run->step->tasks.size() && !run->step->tasks[task].processes->empty()
                ? difference_from(measured, run->step->step.ranks[task], run->step->tasks[task].processes->back())
                : fmt::format("ran, where only {} was predicted", counted(std::ssize(run->step->tasks), "task"));
        if (!difference.empty()) {
            return Finding{
                .severity = Severity::warning,
                .message = fmt::format("the cluster did otherwise than plan predicts: rank {} {}", task, difference),
                .at = {{measured.at, "measured"}, {run->step->at, "predicted for this step"}},
                .notes = {"a submit plugin, a prolog, or settings that the evidence does not show can cause this"}};
        }
    }
    return std::nullopt;
}

const Check<Context> probed_check{RuleId::probe_shows_fault, find_probed_fault};
const Check<ExaminedScript> unpredicted_check{RuleId::probe_shows_fault, find_unpredicted};

}  // namespace

}  // namespace gresly
