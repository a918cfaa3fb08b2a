#pragma once

#include "gresly/engine/job/step_request.hpp"

#include <vector>

namespace gresly {

/// Chooses the step's nodes among the job's, and its tasks, GPUs and CPUs on each.
Checked<std::vector<NodeGrant>> place_step(const StepRequest& step, const Job& job, const Cluster& cluster,
                                           Release release, const InUse& other_steps, std::size_t turn);

}  // namespace gresly
