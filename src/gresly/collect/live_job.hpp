#pragma once

#include "gresly/base/result.hpp"
#include "gresly/model/inputs.hpp"
#include "gresly/model/slurm_state.hpp"

#include <chrono>
#include <string>

namespace gresly {

/// Adds a job's record from scontrol or, once the controller has forgotten it, from sacct. For a job that has
/// started, adds its script and its output too. Gives the record: of an array, a task that failed or pends if any
/// does. Fails if Slurm knows no such job.
Result<ReportedJob> add_live_job(Inputs& inputs, const std::string& id, std::chrono::milliseconds timeout);

}  // namespace gresly
