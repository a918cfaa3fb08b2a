#pragma once

#include "gresly/engine/job/free_resources.hpp"
#include "gresly/engine/job/step_request.hpp"

#include <vector>

namespace gresly {

/// The CPUs of each of a step's tasks on one node, as task/affinity sets them. All are empty if tasks are not bound.
std::vector<Indexes> bind_cpus(const NodeGrant& node, const CpuShape& shape, const StepRequest& step,
                               const Cluster& cluster);

}  // namespace gresly
