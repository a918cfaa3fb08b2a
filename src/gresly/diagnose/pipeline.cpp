#include "gresly/diagnose/pipeline.hpp"

#include "gresly/diagnose/context.hpp"
#include "gresly/diagnose/edit_batch.hpp"
#include "gresly/diagnose/ruled_out.hpp"
#include "gresly/diagnose/symptom_links.hpp"
#include "gresly/evidence/cluster.hpp"
#include "gresly/evidence/submissions.hpp"
#include "gresly/simulate/cluster.hpp"
#include "gresly/simulate/job.hpp"

namespace gresly {
namespace {

using Family = void (*)(const Context&, Findings&);

/// Links at once, so that a later family can see which symptoms already have a cause.
void run_family(Family family, const Context& context, Findings& findings) {
    const std::size_t first = findings.list.size();
    family(context, findings);
    for (Finding& finding : std::span(findings.list).subspan(first)) {
        link_symptoms(finding, context.symptoms);
    }
}

}  // namespace

Pipeline::Pipeline(Inputs inputs, PipelineSettings settings, std::shared_ptr<const ClusterEvidence> cluster)
    : inputs_(std::make_shared<Inputs>(std::move(inputs))),
      cluster_(cluster ? std::move(cluster) : std::make_shared<const ClusterEvidence>(gather_cluster(*inputs_))),
      settings_(settings) {}

Findings Pipeline::run(Release release) const {
    const ClusterOutcome registration = simulate_cluster(*cluster_, release);
    const Context context{*inputs_,           sources(), release,      settings_.release_is_known,
                          settings_.symptoms, *cluster_, registration, settings_.fixes_applied};
    Findings findings;
    if (!settings_.jobs_only) {
        run_family(diagnose_config, context, findings);
        run_family(diagnose_nodes, context, findings);
    }
    run_family(diagnose_jobs, context, findings);
    return findings;
}

void Pipeline::add_message_findings(Release release, Findings& findings) const {
    const ClusterOutcome no_registration;
    const Context context{*inputs_,           sources(), release,         settings_.release_is_known,
                          settings_.symptoms, *cluster_, no_registration, settings_.fixes_applied};
    diagnose_messages(context, findings);
}

std::vector<Unexplained> Pipeline::unexplained(const Findings& findings) const {
    std::vector<Unexplained> open = find_unexplained(findings.list, settings_.symptoms, sources());
    const auto ruled_out = open.empty() ? std::set<std::string_view>() : ruled_out_causes(*inputs_, *cluster_);
    const auto is_ruled_out = [&](std::string_view rule) { return ruled_out.contains(rule); };
    for (Unexplained& symptom : open) {
        // If none is left, the evidence is not what Slurm had, and any of them may be the cause.
        if (!std::ranges::all_of(symptom.advice.candidates, is_ruled_out)) {
            std::erase_if(symptom.advice.candidates, is_ruled_out);
        }
    }
    return open;
}

bool Pipeline::leaves_a_job_untried(Release release) const {
    if (!cluster_->nodes.empty()) {
        return false;
    }
    const ClusterOutcome registration = simulate_cluster(*cluster_, release);
    const JobSimulator simulator(*inputs_, *cluster_, registration, release);
    return std::ranges::any_of(gather_submissions(*inputs_, cluster_->slurm).jobs, [&](const Submission& job) {
        const std::optional<Refusal> refusal = simulator.admit(job.request, job.host).admission.refusal;
        return refusal && refusal->reason == RefusalReason::cluster_incomplete;
    });
}

Pipeline Pipeline::edited(const std::vector<Edit>& edits) const {
    PipelineSettings settings = settings_;
    settings.fixes_applied = true;
    return {with_edits(*inputs_, edits), settings};
}

SeriesSet Pipeline::possible_releases() const {
    const bool may_lack_plugin = std::ranges::any_of(settings_.symptoms, [](const Symptom& symptom) {
        return symptom.kind == SymptomKind::option_removed || symptom.kind == SymptomKind::daemon_failed ||
               symptom.kind == SymptomKind::config_refused;
    });
    return may_lack_plugin ? cluster_->config.releases_by_keys : cluster_->config.releases;
}

}  // namespace gresly
