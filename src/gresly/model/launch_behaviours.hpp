#pragma once

#include "gresly/model/release.hpp"

// How releases differ in starting a job's processes.
namespace gresly::behaviour {

/// A folder that --output or --error names is made if it is missing. Before, the job fails without a word.
inline constexpr SeriesSet makes_output_folders = since(Series::v23_02);

}  // namespace gresly::behaviour
