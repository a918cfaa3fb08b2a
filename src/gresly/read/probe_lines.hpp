#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/probe.hpp"

#include <vector>

namespace gresly {

/// Whether a text holds a line of `gresly probe`, in either format.
bool has_probe_line(std::string_view text);

/// Those lines, wherever they stand among a job's other output.
std::vector<ProbedRank> read_probe_lines(SourceView source);

}  // namespace gresly
