#pragma once

#include "gresly/model/symptom.hpp"

#include <string_view>

namespace gresly {

/// The counts, options and other values in the line that shows a symptom of this kind.
SymptomFields read_fields(SymptomKind kind, std::string_view line);

}  // namespace gresly
