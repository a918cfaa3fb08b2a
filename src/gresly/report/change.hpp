#pragma once

#include "gresly/diagnose/change.hpp"
#include "gresly/report/style.hpp"

#include <string>

namespace gresly {

std::string change_as_text(const ConfigChange& change, const SourceSet& sources, Style style);
std::string change_as_json(const ConfigChange& change, const SourceSet& sources);

/// The findings as annotations, and the rest as one notice.
std::string change_as_github(const ConfigChange& change, const SourceSet& sources);

}  // namespace gresly
