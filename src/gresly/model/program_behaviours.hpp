#pragma once

#include "gresly/model/release.hpp"

// What the fixes for a program's faults may use. The rows follow Slurm's release notes.
namespace gresly::behaviour {

/// --gres-flags=allow-task-sharing keeps a task's binding and leaves its neighbours' GPUs within reach.
inline constexpr SeriesSet tasks_can_share_bound_gpus = since(Series::v23_11);

}  // namespace gresly::behaviour
