#pragma once

#include "gresly/diagnose/finding.hpp"
#include "gresly/model/probe.hpp"
#include "gresly/report/style.hpp"

#include <optional>
#include <span>
#include <string>

namespace gresly {

// One line a process, so that the tasks of a step do not mix theirs. Text has further lines for a fault and for what is
// unknown.
std::string probe_as_text(const ProbedRank& rank, const std::optional<Finding>& fault);
std::string probe_as_json(const ProbedRank& rank, const std::optional<Finding>& fault);

/// The picture of `plan`, drawn from what was measured. `ranks` are in the order of their steps.
std::string probes_as_picture(std::span<const ProbedRank> ranks, Style style);

}  // namespace gresly
