#pragma once

#include "gresly/base/result.hpp"
#include "gresly/model/inputs.hpp"

#include <optional>
#include <string>
#include <vector>

namespace gresly {

/// Makes `command` ("sbatch", "srun" or "salloc", and its arguments) the only job in `inputs`. This process's
/// variables for that command count too. Unless `script` is given, sbatch's script is read from its file or from
/// standard input, which is the only thing that can fail.
Result<> add_submission(Inputs& inputs, const std::vector<std::string>& command, std::optional<Source> script = {});

/// An srun inside a job is a step of that job: gives it behind an salloc that asks for what the job's variables show.
/// Any other command is left as it is.
std::vector<std::string> within_current_job(const std::vector<std::string>& command);

}  // namespace gresly
