#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/slurm_state.hpp"
#include "gresly/model/submission.hpp"

#include <string>
#include <vector>

namespace gresly {

struct Submissions {
    /// In the order of the documents. Jobs that were refused come first.
    std::vector<Submission> jobs;
    /// Front-end files that are broken or past a limit.
    std::vector<Skipped> unread;
};

/// Every job in the evidence, once: typed commands with their scripts, other batch scripts, front ends, and the
/// records of `scontrol show job`.
Submissions gather_submissions(const Inputs& inputs, const SlurmState& slurm);

}  // namespace gresly
