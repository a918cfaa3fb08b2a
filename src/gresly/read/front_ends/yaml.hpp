#pragma once

#include "gresly/base/result.hpp"
#include "gresly/base/source.hpp"
#include "gresly/read/front_ends/data.hpp"

namespace gresly {

/// The first document of a YAML or JSON text. `source.text` may be a masked copy of the source's, of the same length.
/// Fails on bad syntax, past `limits::nesting`, and past `limits::yaml_nodes` with aliases expanded.
Result<Datum> read_yaml(SourceView source);

}  // namespace gresly
