#include "gresly/diagnose/rules/requests/refusals.hpp"

#include "gresly/diagnose/rules/requests/rules.hpp"
#include "gresly/engine/job/admit.hpp"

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
    case Doubt::About::unseen_partition: break;
    }
    return "nodes that the evidence does not show may fit";
}

/// A refusal that may not come true is a problem only if the evidence shows one.
void hedge(const ExaminedJob& job, std::string_view caveat, Finding& finding) {
    finding.certainty = Certainty::likely;
    finding.notes.emplace_back(caveat);
    if (!job.saw_any(finding.predicts)) {
        finding.severity = Severity::note;
    }
}

/// Takes the part of the cluster that is shown for all of it.
std::optional<Finding> refused_by_what_is_shown(const ExaminedJob& job) {
    Cluster whole = job.cluster();
    whole.complete = true;
    JobOutcome outcome{{std::make_shared<const Cluster>(std::move(whole))}, job.outcome.submit_host};
    outcome.admission = admit(job.request(), *outcome.cluster, job.context.release, outcome.submit_host);
    const std::optional<Refusal>& refusal = outcome.admission.refusal;
    auto finding =
        refusal ? finding_for({job.context, job.simulator, job.submission, outcome}, *refusal) : std::nullopt;
    if (finding) {
        hedge(job, caveat_of({Doubt::About::unseen_partition}), *finding);
    }
    return finding;
}

}  // namespace

std::optional<Finding> why_refused(const ExaminedJob& job, std::span<const Finding> cluster_faults) {
    const std::optional<Refusal>& refusal = job.outcome.admission.refusal;
    const bool was_accepted =
        job.submission.reception == Reception::accepted && job.submission.form != SubmissionForm::job_record;
    if (was_accepted && job.outcome.admission.verdict() != Verdict::never_starts) {
        return std::nullopt;
    }
    if (auto slip = refusal && refusal->objection == Objection::syntax ? std::nullopt : slip_in_gpu_option(job)) {
        return slip;
    }
    if (!refusal) {
        return std::nullopt;
    }
    const bool is_partly_shown = refusal->objection == Objection::cluster_incomplete && !job.outcome.nodes_are_assumed;
    auto finding = is_partly_shown ? refused_by_what_is_shown(job) : finding_for(job, *refusal);
    const auto is_cause = [&](const Finding& fault) { return is_caused_by(fault, *finding); };
    if (!finding || (depends_on_cluster(refusal->objection) && std::ranges::any_of(cluster_faults, is_cause))) {
        return std::nullopt;
    }
    if (job.outcome.doubt) {
        hedge(job, caveat_of(*job.outcome.doubt), *finding);
    } else if (depends_on_unseen_options(job, refusal->objection)) {
        hedge(job, "options that the evidence does not show may cure it", *finding);
    }
    return finding;
}

}  // namespace gresly
