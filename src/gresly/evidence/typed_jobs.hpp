#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/submission.hpp"

#include <vector>

namespace gresly {

/// The sbatch, srun and salloc commands that were typed or that a script runs, each joined with the batch script that
/// it names. An srun typed inside an allocation is a step of that job.
std::vector<Submission> typed_jobs(const Inputs& inputs);

}  // namespace gresly
