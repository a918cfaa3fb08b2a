#include "gresly/diagnose/pipeline.hpp"

#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/edit_batch.hpp"
#include "gresly/diagnose/examined_cluster.hpp"
#include "gresly/diagnose/symptom_links.hpp"
#include "gresly/evidence/unmodelled.hpp"
#include "gresly/simulate/cluster.hpp"

#include "gresly/diagnose/rules/config/kills.hpp"
#include <algorithm>

namespace gresly {

namespace {

/// Links at once, so that a later family can see which symptoms already have a cause.
template <typename Family> std::span<Finding> run_family(Family family, const Context& context, Findings& findings) {
    const std::size_t first = findings.list.size();
    family(context, findings);
    const std::span<Finding> added = std::span(findings.list).subspan(first);
    for (Finding& finding : added) {
        link_symptoms(finding, context.symptoms);
    }
    return added;
}

void rest_on_unmodelled(std::span<Finding> of_nodes, const Evidence& evidence) {
    for (const Unchecked& setting : of_nodes.empty() ? std::vector<Unchecked>() : unmodelled_in_cluster(evidence)) {
        for (Finding& finding : setting.affects == Affects::registration ? of_nodes : of_nodes.first(0)) {
            // No setting brings a card or a driver back.
            if (finding.rule != RuleId::gpu_lost && finding.rule != RuleId::driver_hangs) {
                finding.rest_on(setting);
            }
        }
    }
}

}  // namespace

Context Pipeline::context(Release release, const ClusterOutcome& registration,
                          std::span<const Symptom> symptoms) const {
    return {*evidence_,        sources(),           release,      settings_.release_is_known,
            symptoms,          *evidence_->cluster, registration, settings_.fixes_applied,
            settings_.asks_now};
}

Findings Pipeline::run(Release release) const {
    const ClusterOutcome registration = simulate_cluster(*evidence_->cluster, release);
    const Context all = context(release, registration, settings_.symptoms);
    Findings findings;
    if (!settings_.jobs_only) {
        run_family(diagnose_config, all, findings);
        const std::span<Finding> of_nodes = run_family(diagnose_nodes, all, findings);
        rest_on_unmodelled(of_nodes, *evidence_);
        run_family(diagnose_cards, all, findings);
        run_family(diagnose_kills, all, findings);
    }

    const bool tries_cluster = !settings_.jobs_only &&
                               !evidence_->cluster->config.controller.slurm->partitions.empty() &&
                               std::ranges::none_of(findings.list, is_problem);
    const bool has_limits = !settings_.jobs_only && !evidence_->cluster->slurm.accounts->empty();
    if (tries_cluster || has_limits || !evidence_->jobs.empty()) {
        std::optional<JobSimulator> own;
        const bool is_at_hand =
            settings_.simulator != nullptr && !settings_.guess && settings_.simulator->is_of(*evidence_, release);
        const JobSimulator& simulator =
            is_at_hand ? *settings_.simulator : own.emplace(*evidence_, registration, release, settings_.guess);
        run_family([&](const Context& each, Findings& found) { diagnose_jobs(each, simulator, found); }, all, findings);
        if (has_limits || (tries_cluster && std::ranges::none_of(findings.list, is_problem))) {
            run_family(
                [&](const Context& each, Findings& found) {
                    std::ranges::move(Check<ExaminedCluster>::run_all({each, simulator}),
                                      std::back_inserter(found.list));
                },
                all, findings);
        }
    }
    return findings;
}

bool Pipeline::leaves_a_job_untried(Release release) const {
    if (!evidence_->cluster->nodes.empty()) {
        return false;
    }
    const JobSimulator simulator(*evidence_, simulate_cluster(*evidence_->cluster, release), release);
    return std::ranges::any_of(evidence_->jobs, [&](const Submission& job) {
        const std::optional<Refusal> refusal = simulator.admit(job.request, job.host).admission.refusal;
        return refusal && refusal->reason == RefusalReason::cluster_incomplete;
    });
}

Pipeline Pipeline::edited(const std::vector<Edit>& edits) const {
    PipelineSettings settings = settings_;
    settings.fixes_applied = true;
    return {std::make_shared<const Evidence>(with_other_files(*evidence_, with_edits(evidence_->inputs, edits))),
            std::move(settings)};
}

Pipeline Pipeline::under(std::shared_ptr<const Evidence> evidence, ClusterGuess guess, bool jobs_only) const {
    PipelineSettings settings = settings_;
    settings.guess = std::move(guess);
    settings.jobs_only = jobs_only;
    return {std::move(evidence), std::move(settings)};
}

SeriesSet Pipeline::possible_releases() const {
    const bool may_lack_plugin = std::ranges::any_of(settings_.symptoms, [](const Symptom& symptom) {
        return symptom.kind == SymptomKind::option_removed || symptom.kind == SymptomKind::setting_refused ||
               symptom.kind == SymptomKind::daemon_failed || symptom.kind == SymptomKind::config_refused;
    });
    return may_lack_plugin ? evidence_->cluster->config.releases_by_keys : evidence_->cluster->config.releases;
}

}  // namespace gresly
