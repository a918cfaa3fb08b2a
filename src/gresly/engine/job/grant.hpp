#pragma once

#include "gresly/engine/job/choice.hpp"

#include <span>
#include <vector>

namespace gresly {

/// Deals the tasks over the chosen nodes, and settles the cores, GPUs and memory of each.
std::vector<NodeGrant> grant_resources(std::span<const Pick> picks, const EffectiveRequest& needs);

}  // namespace gresly
