#pragma once

#include "gresly/diagnose/finding.hpp"
#include "gresly/model/probe.hpp"

#include <optional>

namespace gresly {

/// What is wrong with one process, by its own measurement alone.
std::optional<Finding> fault_of(const ProbedRank& rank);

}  // namespace gresly
