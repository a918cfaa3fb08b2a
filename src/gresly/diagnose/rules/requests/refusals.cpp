#include "gresly/diagnose/rules/requests/refusals.hpp"

#include "gresly/diagnose/rules/requests/rules.hpp"
#include "gresly/evidence/told_of_jobs.hpp"

namespace gresly {
namespace {

std::optional<Finding> finding_for(const ExaminedJob& job, const Refusal& refusal) {
    switch (refusal.reason) {
    case RefusalReason::syntax: return unreadable_text(job, *refusal.syntax);
    case RefusalReason::option_too_new:
    case RefusalReason::invalid_value:
    case RefusalReason::malformed_gres: return malformed_value(job, refusal);
    case RefusalReason::unknown_gres_name: return unknown_resource(job, refusal);
    case RefusalReason::typed_and_untyped: return typed_with_untyped(job, refusal);
    case RefusalReason::select_plugin_unsupported: return unsupported_by_select_plugin(job, refusal);
    case RefusalReason::over_time_limit:
    case RefusalReason::outside_node_limits:
    case RefusalReason::over_memory_limit: return over_partition_limit(job, refusal);
    default: break;
    }
    if (refusal.verdict() == Verdict::unknown) {
        return std::nullopt;
    }
    return refusal.reason < RefusalReason::unknown_partition ? conflicting_options(job, refusal)
                                                             : unsatisfiable_request(job, refusal);
}

/// Whether it follows from what the cluster has, and not from the request alone.
bool depends_on_cluster(RefusalReason reason) {
    return reason == RefusalReason::unknown_gres_name || reason == RefusalReason::select_plugin_unsupported ||
           reason >= RefusalReason::unknown_partition;
}

bool holds_for_any_count(RefusalReason reason) {
    return reason <= RefusalReason::select_plugin_unsupported || reason == RefusalReason::unknown_partition ||
           reason == RefusalReason::over_time_limit;
}

/// Whether an option that the evidence does not show could cure it.
bool depends_on_unseen_options(const ExaminedJob& job, RefusalReason reason) {
    const bool lacks_one = reason == RefusalReason::gpus_per_task_without_tasks ||
                           reason == RefusalReason::gpus_per_socket_without_sockets ||
                           reason == RefusalReason::per_gpu_without_gpus;
    const bool takes_default_partition =
        reason >= RefusalReason::unknown_partition && !job.request().has(Option::partition);
    // A script is submitted with the partition that it lacks, where there is no default one.
    const bool is_bare_script = job.submission.form == SubmissionForm::script;
    return (job.submission.partial && (lacks_one || takes_default_partition)) ||
           (is_bare_script && reason == RefusalReason::no_default_partition);
}

bool is_caused_by(const Finding& fault, const Finding& refusal) {
    return fault.severity == Severity::error &&
           (refusal.rule == RuleId::nodes_unavailable ||
            std::ranges::find_first_of(fault.predicts, refusal.predicts) != fault.predicts.end());
}

std::string_view caveat_of(const Doubt& doubt) {
    switch (doubt.about) {
    case Doubt::About::other_cluster: return "the job goes to another cluster than the one that is shown";
    case Doubt::About::submit_plugin: return "the site's job_submit plugin may change the request first";
    case Doubt::About::lifted_limit: return "the job's QOS or reservation may lift this limit";
    case Doubt::About::unseen_nodes: break;
    }
    return "nodes that the evidence does not show may fit";
}

/// "<-- fails" stands beside the command, and nothing shows it to fail in another way.
bool is_only_said_to_fail(const ExaminedJob& job) {
    return job.context.symptoms.empty() && job.submission.output.empty() &&
           claim_beside(job.context.sources, job.submission) == Claim::fails;
}

/// A refusal that may not come true is a problem only if the evidence shows one.
void hedge(const ExaminedJob& job, std::string_view caveat, Finding& finding) {
    finding.certainty = Certainty::likely;
    finding.notes.emplace_back(caveat);
    if (!job.saw_any(finding.predicts) && !is_only_said_to_fail(job)) {
        finding.severity = Severity::note;
    }
}

}  // namespace

bool was_accepted_anyway(const ExaminedJob& job) {
    return job.submission.result == SubmitResult::accepted && job.submission.form != SubmissionForm::job_record &&
           job.outcome.admission.verdict() != Verdict::never_starts;
}

std::optional<Finding> why_refused(const ExaminedJob& job, std::span<const Finding> cluster_faults) {
    const std::optional<Refusal>& refusal = job.outcome.admission.refusal;
    if (was_accepted_anyway(job)) {
        return std::nullopt;
    }
    if (auto slip = refusal && refusal->reason == RefusalReason::syntax ? std::nullopt : slip_in_gpu_option(job)) {
        return slip;
    }
    if (!refusal) {
        return std::nullopt;
    }
    if (job.submission.guesses_counts && !holds_for_any_count(refusal->reason)) {
        return std::nullopt;
    }
    auto finding = finding_for(job, *refusal);
    const auto is_cause = [&](const Finding& fault) { return is_caused_by(fault, *finding); };
    if (!finding || (depends_on_cluster(refusal->reason) && std::ranges::any_of(cluster_faults, is_cause))) {
        return std::nullopt;
    }
    if (job.outcome.doubt) {
        hedge(job, caveat_of(*job.outcome.doubt), *finding);
    } else if (depends_on_unseen_options(job, refusal->reason)) {
        // A sentence names only the options that it is about.
        if (!job.saw_any(finding->predicts) && is_told_in_words(job.context.sources, job.submission)) {
            return std::nullopt;
        }
        hedge(job, "options that the evidence does not show may fix it", *finding);
    }
    return finding;
}

}  // namespace gresly
