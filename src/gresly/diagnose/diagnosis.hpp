#pragma once

#include "gresly/diagnose/advice.hpp"
#include "gresly/diagnose/finding.hpp"
#include "gresly/model/inputs.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gresly {

class JobSimulator;

struct DiagnoseOptions {
    /// Overrides the release that the evidence shows.
    std::optional<Release> release;
    /// Report what works now and breaks on this release.
    std::optional<Release> upgrade_to;
    std::vector<std::string> ignored_rules;
    /// Leave out the cluster's own faults, as `plan` does.
    bool jobs_only = false;
    /// As `plan --now` does.
    bool asks_now = false;
    /// Faults that were just fixed in the files. Logs and Slurm's output still show their symptoms.
    std::vector<Finding> fixed;
    /// What `gather_evidence` made of the inputs, if the caller has that already.
    std::shared_ptr<const Evidence> evidence;
    /// One for that evidence, if the caller has that too.
    const JobSimulator* simulator = nullptr;
};

struct Diagnosis {
    std::optional<Release> release;
    /// The findings are those of an upgrade to this release.
    std::optional<Release> upgrade_to;
    /// Those that explain a symptom first, then by severity.
    std::vector<Finding> findings;
    std::vector<Unexplained> unexplained;
    std::vector<std::string> assumptions;
    std::vector<Unchecked> unchecked;
    /// A person writes around the evidence, and so probably has a problem, but nothing in it shows one.
    bool is_inconclusive = false;
    /// A script that nests past `limits::nesting`, which is refused. Nowhere if there is none.
    Span too_deep;

    /// Whether there is no error, no warning, nothing unexplained and nothing unchecked.
    [[nodiscard]] bool is_clean() const {
        return std::ranges::none_of(findings, is_problem) && unexplained.empty() && unchecked.empty();
    }
};

/// Says which release stands in for one outside the table.
std::string describe_stand_in(Release release);

/// Runs the pipeline, tries the fixes, and runs it again to find the faults that they unmask.
Diagnosis diagnose(const Inputs& inputs, const DiagnoseOptions& options);

}  // namespace gresly
