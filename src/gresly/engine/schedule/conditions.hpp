#pragma once

#include "gresly/model/allocation.hpp"
#include "gresly/model/workload.hpp"

#include <optional>

namespace gresly {

/// A hold, a start time or a dependency that keeps a job from being considered. What cannot be told goes to
/// `unchecked`.
std::optional<Wait> unmet_condition(const Job& job, const Workload& workload, std::vector<Unchecked>& unchecked);

}  // namespace gresly
