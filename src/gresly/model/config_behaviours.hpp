#pragma once

#include "gresly/model/release.hpp"

// The rows of the release table that are about reading the configuration. Keys have their own table.
namespace gresly::behaviour {

/// A value that is no number, time or yes or no is fatal. Before, it was logged and ignored.
inline constexpr SeriesSet refuses_bad_values = since(Series::v22_05);
/// With no SelectType the controller runs select/linear.
inline constexpr SeriesSet selects_whole_nodes_by_default = before(Series::v23_11);
/// sbatch and srun refuse --gpus if their own host's SelectType does not support it.
inline constexpr SeriesSet client_checks_own_select_type = between(Series::v21_08, Series::v23_11);

}  // namespace gresly::behaviour
