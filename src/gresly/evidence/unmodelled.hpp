#pragma once

#include "gresly/evidence/evidence.hpp"

#include <string_view>
#include <vector>

namespace gresly {

/// The files that were not read and the settings that gresly does not model, whatever part of the answer they reach.
/// Those of partitions are left to `unmodelled_for_job`.
std::vector<Unchecked> unmodelled_in_cluster(const Evidence& evidence);

/// The request's options, and the settings of the partitions that it may go to.
std::vector<Unchecked> unmodelled_for_job(const ClusterEvidence& cluster, const Request& request,
                                          std::span<const std::string> partitions);

/// Whether it could change the answer about nodes, where there is no job.
constexpr bool affects_nodes(Affects affects) {
    return affects == Affects::cluster || affects == Affects::registration || affects == Affects::input;
}

}  // namespace gresly
