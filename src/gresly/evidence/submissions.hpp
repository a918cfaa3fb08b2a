#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/slurm_state.hpp"
#include "gresly/model/submission.hpp"
#include "gresly/model/unchecked.hpp"

#include <string_view>
#include <vector>

namespace gresly {

/// The name of the document that holds a command given to gresly itself. That command is then the only job.
inline constexpr std::string_view own_command_name = "command line";

struct Submissions {
    /// Those that were refused first, and those that were accepted last.
    std::vector<Submission> jobs;
    /// Front-end files that are broken, and jobs past a limit.
    std::vector<Unchecked> unread;
};

/// Every job in the evidence, once: typed commands with their scripts, other batch scripts, front ends, and the
/// records of `scontrol show job`. `profile` holds the variables that the user's shell is shown to have.
Submissions gather_submissions(const Inputs& inputs, const SlurmState& slurm, const Environment& profile = {});

}  // namespace gresly
