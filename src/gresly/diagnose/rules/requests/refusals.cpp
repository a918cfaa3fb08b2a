#include "gresly/diagnose/rules/requests/refusals.hpp"

#include "gresly/diagnose/rules/requests/rules.hpp"
#include "gresly/evidence/told_of_jobs.hpp"

namespace gresly {
namespace {

std::optional<Finding> finding_for(const ExaminedJob& job, const Refusal& refusal) {
    switch (refusal.objection) {
    case Objection::syntax: return unreadable_text(job, *refusal.syntax);
    case Objection::option_too_new:
    case Objection::invalid_value:
    case Objection::malformed_gres: return malformed_value(job, refusal);
    case Objection::unknown_gres_name: return unknown_resource(job, refusal);
    case Objection::typed_and_untyped: return typed_with_untyped(job, refusal);
    case Objection::select_plugin_unsupported: return unsupported_by_select_plugin(job, refusal);
    case Objection::over_time_limit:
    case Objection::outside_node_limits:
    case Objection::over_memory_limit: return over_partition_limit(job, refusal);
    default: break;
    }
    if (refusal.verdict() == Verdict::unknown) {
        return std::nullopt;
    }
    return refusal.objection < Objection::unknown_partition ? conflicting_options(job, refusal)
                                                            : unsatisfiable_request(job, refusal);
}

/// Whether it follows from what the cluster has, and not from the request alone.
bool depends_on_cluster(Objection objection) {
    return objection == Objection::unknown_gres_name || objection == Objection::select_plugin_unsupported ||
           objection >= Objection::unknown_partition;
}

bool holds_for_any_count(Objection objection) {
    return objection <= Objection::select_plugin_unsupported || objection == Objection::unknown_partition ||
           objection == Objection::over_time_limit;
}

/// Whether an option that the evidence does not show could cure it.
bool depends_on_unseen_options(const ExaminedJob& job, Objection objection) {
    const bool lacks_one = objection == Objection::gpus_per_task_without_tasks ||
                           objection == Objection::gpus_per_socket_without_sockets ||
                           objection == Objection::per_gpu_without_gpus;
    const bool takes_default_partition =
        objection >= Objection::unknown_partition && !job.request().has(Option::partition);
    // A script is submitted with the partition that it lacks, where there is no default one.
    const bool is_bare_script = job.submission.form == SubmissionForm::script;
    return (job.submission.partial && (lacks_one || takes_default_partition)) ||
           (is_bare_script && objection == Objection::no_default_partition);
}

bool is_caused_by(const Finding& fault, const Finding& refusal) {
    return fault.severity == Severity::error &&
           (refusal.rule.name == request_rules::nodes_unavailable.name ||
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

bool is_belied(const ExaminedJob& job) {
    return job.submission.reception == Reception::accepted && job.submission.form != SubmissionForm::job_record &&
           job.outcome.admission.verdict() != Verdict::never_starts;
}

std::optional<Finding> why_refused(const ExaminedJob& job, std::span<const Finding> cluster_faults) {
    const std::optional<Refusal>& refusal = job.outcome.admission.refusal;
    if (is_belied(job)) {
        return std::nullopt;
    }
    if (auto slip = refusal && refusal->objection == Objection::syntax ? std::nullopt : slip_in_gpu_option(job)) {
        return slip;
    }
    if (!refusal) {
        return std::nullopt;
    }
    if (job.submission.guesses_counts && !holds_for_any_count(refusal->objection)) {
        return std::nullopt;
    }
    auto finding = finding_for(job, *refusal);
    const auto is_cause = [&](const Finding& fault) { return is_caused_by(fault, *finding); };
    if (!finding || (depends_on_cluster(refusal->objection) && std::ranges::any_of(cluster_faults, is_cause))) {
        return std::nullopt;
    }
    if (job.outcome.doubt) {
        hedge(job, caveat_of(*job.outcome.doubt), *finding);
    } else if (depends_on_unseen_options(job, refusal->objection)) {
        // A sentence names only the options that it is about.
        if (!job.saw_any(finding->predicts) && is_told_in_words(job.context.sources, job.submission)) {
            return std::nullopt;
        }
        hedge(job, "options that the evidence does not show may cure it", *finding);
    }
    return finding;
}

}  // namespace gresly
