#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/inputs.hpp"
#include "gresly/model/system_facts.hpp"

namespace gresly {

/// Fills in what the text shows and `facts` still lacks.
void read_system_facts(SourceView text, DocumentKind kind, SystemFacts& facts);

}  // namespace gresly
