#pragma once

#include "gresly/diagnose/diagnosis.hpp"
#include "gresly/report/style.hpp"
#include "gresly/simulate/job.hpp"

#include <string>

namespace gresly {

/// All that `plan` reports on.
struct Plan {
    const JobOutcome& outcome;
    /// Its release is empty if the evidence states none.
    const Diagnosis& diagnosis;
    /// On which the job was tried.
    Release release;
    const SourceSet& sources;

    /// What Slurm would print, or the pending Reason. Empty if the job starts or its fate is unknown.
    [[nodiscard]] std::string slurm_message() const;
    /// Whether the job, or a step that is sure to be reached, does not start, or a finding is an error.
    [[nodiscard]] bool fails() const;
};

std::string plan_as_json(const Plan& plan);
/// The verdict, a picture of the nodes and ranks, the findings and what was assumed.
std::string plan_as_text(const Plan& plan, Style style);

}  // namespace gresly
