#pragma once

#include "gresly/model/cluster.hpp"
#include "gresly/model/hardware.hpp"
#include "gresly/model/resource_request.hpp"

#include <span>

// Healthy stand-ins for what the evidence does not show: the least that a request needs.
namespace gresly {

/// No machine has more, so no stand-in does.
inline constexpr int most_gpus_in_a_node = 64;

/// How many stand-in nodes the request needs.
int assumed_node_count(const ResourceRequest& resources);

/// Gives a kind of node the GPUs, CPUs and memory that are unknown of it. `seen` are the GPUs of a machine that a
/// listing shows, if any; they are taken if they are enough.
void assume_the_unknown(NodeKind& kind, const ResourceRequest& resources, std::span<const Gpu> seen);

}  // namespace gresly
