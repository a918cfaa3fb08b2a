#pragma once

#include "gresly/engine/node/boot.hpp"
#include "gresly/engine/node/gres_text.hpp"

#include <vector>

namespace gresly::node_boot {

bool has_cores_out_of_range(const Boot& boot, const NodeDevice& device);

/// The controller's checks of the records' cores and links, for a node with `count` of the resource. It returns an item
/// for each record that the controller kept.
std::vector<GresItem> check_topology(Boot& boot, const Resource& resource, std::uint64_t count);

/// The controller sets RestrictedCoresPerGPU cores aside for each record of the GPUs, from those near it.
void check_restricted_cores(Boot& boot);

}  // namespace gresly::node_boot
