#pragma once

#include "gresly/model/node_setup.hpp"
#include "gresly/model/registration.hpp"
#include "gresly/model/release.hpp"

namespace gresly {

/// Starts a node's slurmd and has the controller check what it reports. The result depends only on the values
/// of the set-up, and not on the node's name or where its text stands. `start_fault` is what stops it once it has
/// read slurm.conf, if anything does.
Registration register_node(const NodeSetup& setup, Release release, const StartFault* start_fault = nullptr);

}  // namespace gresly
