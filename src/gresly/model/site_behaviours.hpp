#pragma once

#include "gresly/model/release.hpp"

// Rows of the release table for what a site's settings mean to jobs.
namespace gresly::behaviour {

/// With no SelectType. Earlier it is select/linear.
inline constexpr SeriesSet cons_tres_is_default = since(Series::v23_11);

}  // namespace gresly::behaviour
