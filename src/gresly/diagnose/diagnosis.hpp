#pragma once

#include "gresly/diagnose/finding.hpp"
#include "gresly/model/inputs.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gresly {

struct ClusterEvidence;

struct DiagnoseOptions {
    /// Overrides the release that the evidence shows.
    std::optional<Release> release;
    /// Report what works now and breaks on this release.
    std::optional<Release> upgrade_to;
    std::vector<std::string> ignored_rules;
    /// Leave out the cluster's own faults, as `plan` does.
    bool jobs_only = false;
    /// Faults that were just fixed in the files. Logs and Slurm's output still show their symptoms.
    std::vector<Finding> fixed;
    /// What `gather_cluster` made of the inputs, if the caller has that already.
    std::shared_ptr<const ClusterEvidence> cluster;
};

/// A symptom that no finding accounts for.
struct Unexplained {
    Span at;
    SymptomAdvice advice;
};

struct Diagnosis {
    std::optional<Release> release;
    /// The findings are those of an upgrade to this release.
    std::optional<Release> upgrade_to;
    /// Those that explain a symptom first, then by severity.
    std::vector<Finding> findings;
    std::vector<Unexplained> unexplained;
    std::vector<std::string> assumptions;
};

/// Says which release stands in for one outside the table.
std::string describe_stand_in(Release release);

/// Runs the pipeline, tries the fixes, and runs it again to find the faults that they unmask.
Diagnosis diagnose(const Inputs& inputs, DiagnoseOptions options);

}  // namespace gresly
