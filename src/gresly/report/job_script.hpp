#pragma once

#include "gresly/simulate/job_shapes.hpp"

#include <span>

namespace gresly {

enum class ScriptLauncher : std::uint8_t { srun, torchrun, accelerate, deepspeed, mpirun };

/// How the ranks of srun or mpirun come by a GPU each. The other launchers leave that to the program.
enum class Dealing : std::uint8_t {
    /// All see the node's GPUs, and the program picks by local rank.
    by_program,
    /// Each is shown only its own.
    one_each,
};

struct ScriptOrder {
    ScriptLauncher launcher = ScriptLauncher::srun;
    /// Empty: the partition's default.
    std::string time;
    std::vector<std::string> command;
};

/// The text of a batch script.
std::string job_script(const ScriptOrder& order, const JobShape& shape, Dealing dealing);

}  // namespace gresly
