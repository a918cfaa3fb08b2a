#pragma once

#include "gresly/model/slurm_state.hpp"
#include "gresly/model/submission.hpp"

#include <optional>

namespace gresly {

/// The options that would give the job which `scontrol show job` describes. Each points at its field. Nothing for a
/// row of squeue or sacct, which does not say what the job asked for.
std::optional<Submission> submission_of(const ReportedJob& record, bool also_without_gpus = false);

/// Whether it got nodes. The controller also keeps a job that no node could run, as one that failed.
bool has_started(const ReportedJob& record);

/// Empty if it is not shown.
std::string_view user_of(const ReportedJob& record);
/// "NODE" for --exclusive, "USER" for --exclusive=user, or empty.
std::string_view exclusiveness_of(const ReportedJob& record);

}  // namespace gresly
