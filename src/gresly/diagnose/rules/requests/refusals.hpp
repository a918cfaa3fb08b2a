#pragma once

#include "gresly/diagnose/rules/requests/examined_job.hpp"

#include <optional>
#include <span>

namespace gresly {

/// Whether the evidence shows that Slurm accepted the job, so that no refusal of it can be true.
bool was_accepted_anyway(const ExaminedJob& job);

/// Why Slurm refuses a job or never starts it. Nothing if it starts, if that cannot be told, or if one of
/// `cluster_faults` is the real cause.
std::optional<Finding> why_refused(const ExaminedJob& job, std::span<const Finding> cluster_faults);

}  // namespace gresly
