#pragma once

#include "gresly/model/release.hpp"

// The rows of the release table that are about the configuration. Keys have their own table.
namespace gresly::behaviour {

/// A value that is no number, time or yes or no is fatal. Before, it was logged and ignored.
inline constexpr SeriesSet refuses_bad_values = since(Series::v22_05);
/// AutoDetect may stand on a NodeName line of gres.conf.
inline constexpr SeriesSet detector_per_node = since(Series::v20_11);

}  // namespace gresly::behaviour
