#pragma once

#include "gresly/model/release.hpp"

#include <string_view>

namespace gresly {

/// The series whose commands have a long option.
SeriesSet series_with_option(std::string_view name);

}  // namespace gresly
