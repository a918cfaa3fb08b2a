#pragma once

#include "gresly/model/release.hpp"

// The rows of the release table that are about reading the configuration. Keys have their own table.
namespace gresly::behaviour {

/// A value that is no number, time or yes or no is fatal. Before, it was logged and ignored.
inline constexpr SeriesSet refuses_bad_values = since(Series::v22_05);

}  // namespace gresly::behaviour
