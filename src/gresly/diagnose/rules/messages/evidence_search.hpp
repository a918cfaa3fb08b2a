#pragma once

#include "gresly/base/pattern.hpp"
#include "gresly/model/inputs.hpp"

#include <initializer_list>

namespace gresly {

/// Where a pattern's first group first stands in the documents of these kinds. Nowhere if it does not.
Span find_in_documents(const Inputs& inputs, std::initializer_list<DocumentKind> kinds, const Pattern& pattern);

}  // namespace gresly
