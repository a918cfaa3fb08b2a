#pragma once

#include "gresly/diagnose/context.hpp"
#include "gresly/simulate/job.hpp"

#include <memory>
#include <span>
#include <vector>

namespace gresly {

struct PipelineSettings {
    std::span<const Symptom> symptoms;
    bool release_is_known = false;
    bool jobs_only = false;
    bool fixes_applied = false;
    ClusterGuess guess;
    bool asks_now = false;
    /// Used where it is of the same evidence and release, since a busy cluster is slow to model.
    const JobSimulator* simulator = nullptr;
};

/// One version of the evidence, run on any release.
class Pipeline {
public:
    Pipeline(std::shared_ptr<const Evidence> evidence, PipelineSettings settings)
        : evidence_(std::move(evidence)), settings_(std::move(settings)) {}

    /// Simulates the cluster and its jobs, and gives the rules' findings with their symptoms linked.
    [[nodiscard]] Findings run(Release release) const;
    [[nodiscard]] Context context(Release release, const ClusterOutcome& registration,
                                  std::span<const Symptom> symptoms) const;
    /// Whether no node is shown and some job does not start on those assumed for it, so that the rules say nothing of
    /// it.
    [[nodiscard]] bool leaves_a_job_untried(Release release) const;
    /// The same evidence with some edits made.
    [[nodiscard]] Pipeline edited(const std::vector<Edit>& edits) const;
    /// The same symptoms under a hypothesis.
    [[nodiscard]] Pipeline under(std::shared_ptr<const Evidence> evidence, ClusterGuess guess, bool jobs_only) const;
    /// The releases that accept the configuration's keys, and its select plugin unless a daemon is seen to fail.
    [[nodiscard]] SeriesSet possible_releases() const;

    [[nodiscard]] const Evidence& evidence() const { return *evidence_; }
    [[nodiscard]] const SourceSet& sources() const { return *evidence_->inputs.sources; }
    [[nodiscard]] const PipelineSettings& settings() const { return settings_; }

private:
    std::shared_ptr<const Evidence> evidence_;
    PipelineSettings settings_;
};

}  // namespace gresly
