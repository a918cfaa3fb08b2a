#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/statements.hpp"

namespace gresly {

/// Fills in what the paragraph says and `statements` still lacks.
void read_statements(SourceView prose, Statements& statements);

/// Whether a text speaks of a web portal, or of a second host that submits jobs.
bool mentions_second_submit_host(std::string_view text);

}  // namespace gresly
