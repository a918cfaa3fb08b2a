#pragma once

#include "gresly/diagnose/rules/programs/examined_script.hpp"
#include "gresly/diagnose/rules/requests/amendment.hpp"

// A step's options are on its srun line or in the job's request. These find them, and change them where they are.
namespace gresly {

/// The step's own option, or else the job's. `step` may be null.
const GivenOption* option_for(const ExaminedScript& script, const StepOutcome* step, std::string_view name);
/// The option that decides how many tasks a node has, or how many GPUs. Null if there is none.
const GivenOption* task_option_for(const ExaminedScript& script, const StepOutcome* step);
const GivenOption* gpu_option_for(const ExaminedScript& script, const StepOutcome* step);

/// The option that the user wrote, for a binding that a step may have from a variable which Slurm derives from it.
const GivenOption& written_binding(const ExaminedScript& script, const Run& run, const GivenOption& binding);

/// The step binds each task to its nearest GPUs, and the evidence does not show which those are.
bool binds_by_unseen_layout(const ExaminedScript& script, const Run& run);

/// Whether the step has the option from its own command line.
bool is_own(const GivenOption* option);

/// Where srun ignores the step's own --ntasks-per-node, since it inherits a larger --ntasks: says so in the finding,
/// and makes naming the total its fix.
void blame_inherited_total(const ExaminedScript& script, const StepOutcome& step, Finding& finding);

/// Options that are added go on the srun line, or without a step into the job's request.
Fix fix_for(const ExaminedScript& script, const StepOutcome* step, const Amendment& amendment);

/// Gives each of a run's nodes this many tasks, and as many GPUs as before.
Amendment with_tasks_per_node(const ExaminedScript& script, const Run& run, int tasks);
/// Lets each task see all of the step's GPUs on its node.
Amendment without_binding(const ExaminedScript& script, const Run& run);
/// The value of a GPU option with another count.
std::string with_gpu_count(const GivenOption& option, std::int64_t count);

}  // namespace gresly
