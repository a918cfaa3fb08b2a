#include "gresly/base/hostlist.hpp"
#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/rules/requests/examined_job.hpp"

#include <fmt/format.h>

namespace gresly {
namespace {

std::optional<Finding> find_gpus_on_other_nodes(const ExaminedJob& job) {
    const GivenOption* const total = job.request().find(Option::gpus);
    const Fact<std::vector<std::string>>& nodes = job.submission.ran_on;
    const auto reaches_out = [](const Process& process) { return process.launcher != nullptr; };
    const ScriptOutcome& script = job.outcome.script;
    if (total == nullptr || job.request().has(Option::nodes) || job.request().has(Option::ntasks) ||
        nodes.or_empty().size() < 2 || !script.steps.empty() || script.processes.empty() ||
        std::ranges::any_of(script.processes, reaches_out)) {
        return std::nullopt;
    }
    return Finding{
        .message = fmt::format(
            "{} was met on {} nodes, {}, and the program runs only on the first, so it sees only some of the GPUs",
            total->spelling(), nodes.value().size(), fold_hosts(nodes.value())),
        .at = {{total->at, "may be spread over any number of nodes"}, {nodes.at(), "where the job ran"}},
        .predicts = {SymptomKind::invalid_ordinal, SymptomKind::too_few_gpus, SymptomKind::gpus_idle},
        .fix = job.fix({setting_in(job.request(), "nodes", "1")})};
}

const Check<ExaminedJob> other_nodes_check{RuleId::gpus_on_other_nodes, find_gpus_on_other_nodes};

}  // namespace

}  // namespace gresly
