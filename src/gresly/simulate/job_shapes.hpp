#pragma once

#include "gresly/model/cluster.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace gresly {

/// A way to give a job its GPUs: equally many on each node, with their fair share of the node.
struct JobShape {
    const Partition* partition = nullptr;
    /// Empty where the partition has only one type.
    std::string type;
    int nodes = 1;
    int gpus_per_node = 1;
    int cpus_per_gpu = 1;
    /// Zero where memory is not scheduled, or not known.
    std::int64_t mb_per_gpu = 0;
    /// The runtime reads ROCR_VISIBLE_DEVICES.
    bool is_rocm = false;
};

/// The best first: on few nodes, and in the default partition. An empty `type` or `partition` stands for any, except
/// MIG instances. None has been tried yet.
std::vector<JobShape> shapes_for(const Cluster& cluster, int gpus, std::string_view type, std::string_view partition);

}  // namespace gresly
