#pragma once

#include "gresly/model/release.hpp"

// How releases differ in starting a job's processes.
namespace gresly::behaviour {

/// A folder that --output or --error names is made if it is missing. Before, the job fails without a word.
inline constexpr SeriesSet makes_output_folders = since(Series::v23_02);
/// srun leaves its options for GPUs and memory in the variables of its tasks, and so of a job that one submits.
inline constexpr SeriesSet inner_job_inherits_resources = since(Series::v23_02);
/// A step's nodes are sought from where the last step's ended. Before, those with no step went first.
inline constexpr SeriesSet steps_take_nodes_in_turn = since(Series::v23_02);
/// That is after the node that it took last, and not after its highest.
inline constexpr SeriesSet step_turn_wraps_around = since(Series::v26_05);

}  // namespace gresly::behaviour
