#pragma once

#include "gresly/diagnose/finding.hpp"
#include "gresly/model/inputs.hpp"

#include <memory>
#include <span>

namespace gresly {

struct ClusterEvidence;
struct Unexplained;

struct PipelineSettings {
    std::span<const Symptom> symptoms;
    bool release_is_known = false;
    bool jobs_only = false;
    bool fixes_applied = false;
};

/// One version of the text, read once and run on any release.
class Pipeline {
public:
    /// `cluster` is what `gather_cluster` made of the inputs, if the caller has that already.
    Pipeline(Inputs inputs, PipelineSettings settings, std::shared_ptr<const ClusterEvidence> cluster = nullptr);

    /// Simulates the cluster and its jobs, and gives the rules' findings with their symptoms linked.
    [[nodiscard]] Findings run(Release release) const;
    /// Adds what messages show by themselves, given all other findings.
    void add_message_findings(Release release, Findings& findings) const;
    /// The symptoms that no finding accounts for, each with the causes that the evidence leaves.
    [[nodiscard]] std::vector<Unexplained> unexplained(const Findings& findings) const;

    /// Whether no node is shown and some job does not start on those assumed for it, so that the rules say nothing of
    /// it.
    [[nodiscard]] bool leaves_a_job_untried(Release release) const;

    /// The same evidence with some edits made.
    [[nodiscard]] Pipeline edited(const std::vector<Edit>& edits) const;

    /// The releases that accept the configuration's keys, and its select plugin unless a daemon is seen to fail.
    [[nodiscard]] SeriesSet possible_releases() const;
    [[nodiscard]] const SourceSet& sources() const { return *inputs_->sources; }
    [[nodiscard]] const PipelineSettings& settings() const { return settings_; }

private:
    std::shared_ptr<const Inputs> inputs_;
    std::shared_ptr<const ClusterEvidence> cluster_;
    PipelineSettings settings_;
};

}  // namespace gresly
