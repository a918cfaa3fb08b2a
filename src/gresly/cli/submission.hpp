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

}  // namespace gresly
