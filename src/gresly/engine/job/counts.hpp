#pragma once

#include "gresly/engine/job/refuse.hpp"
#include "gresly/model/release.hpp"
#include "gresly/model/resource_request.hpp"

#include <vector>

// A job's counts of nodes, tasks and GPUs imply each other. These fill in what is implied, or find the contradiction.
namespace gresly {

/// From -N, -n, -w and --ntasks-per-node.
Checked<> settle_nodes_and_tasks(const Request& request, Release release, ResourceRequest& resources,
                                 std::vector<Notice>& notices);

/// Then from the GRES counts.
Checked<> settle_gres_counts(const Request& request, Release release, ResourceRequest& resources);

}  // namespace gresly
