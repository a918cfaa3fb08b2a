#pragma once

#include "gresly/engine/node/boot.hpp"
#include "gresly/engine/node/gres_text.hpp"

#include <vector>

namespace gresly::node_boot {

/// Whether the controller keeps each record of a resource, which it does for devices with a type or cores.
bool has_topology(const Resource& resource);

/// The controller's checks of the records' cores and links, for a node with `count` of the resource. It returns an item
/// for each record that the controller kept, and takes from `devices` the cores that it did not accept.
std::vector<GresItem> check_topology(Boot& boot, const Resource& resource, std::uint64_t count,
                                     std::vector<NodeDevice>& devices);

}  // namespace gresly::node_boot
