#pragma once

#include "gresly/engine/job/free_resources.hpp"

#include <optional>
#include <span>
#include <vector>

namespace gresly {

/// The GPUs of a step on one node, and where its tasks run.
struct BindingSite {
    const NodeKind& kind;
    CpuShape shape;
    Indexes gpus;
    /// For each task. Unbound, all of the step's.
    std::vector<Indexes> task_cpus;
    /// map_gpu and mask_gpu then count within `gpus`.
    bool is_constrained = false;
};

struct TaskGpus {
    Indexes gpus;
    /// The binding named none of the step's GPUs, so this is the first.
    bool is_fallback = false;
};

/// The GPUs of each task on the node.
std::vector<TaskGpus> bind_gpus(const GpuBinding& binding, const BindingSite& site, Release release);

}  // namespace gresly
