#include "gresly/report/plan.hpp"

#include "gresly/engine/job/messages.hpp"

#include <algorithm>

namespace gresly {
namespace {

bool is_failure(Verdict verdict) {
    return verdict == Verdict::rejected || verdict == Verdict::never_starts;
}

}  // namespace

std::string Plan::slurm_message() const {
    if (outcome.wait && !outcome.doubt) {
        return outcome.wait->reason;
    }
    const Admission& admission = outcome.admission;
    return is_failure(outcome.verdict())
               ? gresly::slurm_message(*admission.refusal, admission.job.request.command, release)
               : std::string();
}

bool Plan::fails() const {
    const auto step_fails = [](const StepOutcome& each) {
        return !each.conditional && is_failure(each.step.verdict());
    };
    return is_failure(outcome.verdict()) ||
           std::ranges::count(diagnosis.findings, Severity::error, &Finding::severity) > 0 ||
           (!outcome.nodes_are_assumed && std::ranges::any_of(outcome.script.steps, step_fails));
}

}  // namespace gresly
