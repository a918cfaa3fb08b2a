#pragma once

#include "gresly/engine/job/choice.hpp"

namespace gresly {

/// As `choose_nodes`, but under one switch or in as few blocks as the cluster's topology demands.
std::optional<std::vector<Pick>> choose_within_topology(std::span<const Candidate> candidates,
                                                        const EffectiveRequest& needs);

}  // namespace gresly
