#pragma once

#include "gresly/launch/script_remarks.hpp"
#include "gresly/model/allocation.hpp"
#include "gresly/model/inputs.hpp"
#include "gresly/model/launch.hpp"
#include "gresly/model/release.hpp"
#include "gresly/model/submission.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gresly {

struct TaskOutcome {
    /// Never null. In a large step, tasks in the same position share them. See `gpu_use`.
    std::shared_ptr<const std::vector<Process>> processes;
};

/// A step that has to wait for steps in the background.
struct StepWait {
    Refusal refusal;
    /// In `ScriptOutcome::steps`.
    std::vector<std::size_t> running;
    /// A `wait -n` that may not run comes between, so the script may mean them to take turns.
    bool is_throttled = false;
};

/// One run of srun. A loop gives one for each round.
struct StepOutcome {
    /// The word "srun", and the whole command.
    Span at;
    Span command;
    /// With the options that it inherits.
    Request request;
    /// Its verdict and ranks: beside the steps in the background or, if it has to wait, once they have ended.
    Step step;
    /// Empty unless it is refused.
    std::string slurm_message;
    /// The step's variables that name or count GPUs. See `gpu_variables_of_task`.
    Environment environment;
    /// One for each of `step.ranks`.
    std::vector<TaskOutcome> tasks;
    std::optional<StepWait> wait;
    /// It is in a branch or loop that may not be entered.
    bool conditional = false;
    bool background = false;
    /// The batch shell's expansions in its program's arguments, and in the variables that tell a program its rank.
    std::vector<Span> expansions;
};

/// The variables that name or count GPUs, as Slurm sets them for one rank.
Environment gpu_variables_of_task(const StepOutcome& step, const Rank& rank, const Cluster& cluster, Release release);

struct ScriptOutcome {
    /// The batch script's variables that name or count GPUs.
    Environment environment;
    /// What the script runs without srun, on the job's first node.
    std::vector<Process> processes;
    std::vector<StepOutcome> steps;
    ScriptRemarks remarks;
    /// The `exit` command that ends the batch script.
    std::optional<Span> exit;
    /// False if the script is not in the evidence or is too much work, or if it runs commands that cannot be told.
    bool complete = true;
    /// Why the script was followed only in part.
    enum class Limit : std::uint8_t { none, nesting, work };
    Limit limit = Limit::none;
};

/// Follows a started job's script, or the command of srun or salloc, down to the GPU that each process opens.
/// Wrapper scripts and the program's source are looked up in `inputs`. Nothing is executed.
ScriptOutcome simulate_script(const Inputs& inputs, const Submission& submission, const Job& job,
                              const Cluster& cluster, Release release);

}  // namespace gresly
