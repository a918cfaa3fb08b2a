#pragma once

#include "gresly/evidence/submissions.hpp"
#include "gresly/model/inputs.hpp"
#include "gresly/model/submission.hpp"

#include <vector>

namespace gresly {

/// The sbatch, srun and salloc commands that were typed or that a script runs, each joined with the batch script that
/// it names. What is typed in the shell of an interactive job is that job's script.
Submissions typed_jobs(const Inputs& inputs, const Environment& profile);

}  // namespace gresly
