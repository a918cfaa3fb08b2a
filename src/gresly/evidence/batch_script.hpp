#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/submission.hpp"

#include <span>

namespace gresly {

/// Whether a script is meant for sbatch, and is not a wrapper or a script that writes batch scripts.
bool is_batch_script(std::string_view text);

/// Sets the request and script of what `sbatch WORDS` would submit. A pasted script is not faulted for its first line
/// or its line ends, unless sbatch is shown to have complained of them.
void read_batch_script(const Inputs& inputs, const Document& script, std::span<const Argument> words,
                       Submission& submission);

/// Makes the text of --wrap the submission's script.
void adopt_wrapped_command(const Inputs& inputs, Submission& submission);

}  // namespace gresly
