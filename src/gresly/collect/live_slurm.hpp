#pragma once

#include "gresly/model/inputs.hpp"

#include <chrono>
#include <string>
#include <string_view>

namespace gresly {

/// The path of one of Slurm's own commands, past the local queue's of the same name. Empty if there is none.
std::string slurm_program(std::string_view name);

/// Whether this shell's sbatch and scontrol are the local queue's, as after `gresly env`.
bool shell_uses_local_queue();

/// Adds what a command printed. Findings point at it under the command's own words.
void add_command_output(Inputs& inputs, const std::string& command, std::string output, Document document);

/// Adds the controller's settings, nodes and partitions as `host`, this one, is shown them. What scontrol does not
/// answer is added to `inputs.skipped`. Without an scontrol nothing is added.
void add_controller_view(Inputs& inputs, const std::string& host, std::chrono::milliseconds timeout);

}  // namespace gresly
