#pragma once

#include "gresly/model/config.hpp"
#include "gresly/model/controller.hpp"
#include "gresly/model/release.hpp"
#include "gresly/model/topology.hpp"

#include <vector>

namespace gresly {

/// What stops a daemon once it has parsed these files, beyond its resources and its select plugin.
std::vector<StartFault> start_faults(const HostConfig& config, const TopologyListing& topology, Release release);

}  // namespace gresly
