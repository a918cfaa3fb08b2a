#pragma once

#include "gresly/model/cluster.hpp"
#include "gresly/simulate/cluster.hpp"

#include <string_view>

namespace gresly {

/// Nodes that a listing counts and does not name are called this, with a number.
inline constexpr std::string_view unnamed_node_stem = "node";

/// The cluster as far as the evidence shows it: from the configuration as it registers, or else from what sinfo and
/// scontrol print. It may have no nodes. A node's GPUs are in the order of its `Registration`'s devices.
Cluster scheduler_view(const ClusterEvidence& evidence, const ClusterOutcome& outcome, Release release);

/// What sbatch and srun check a request against on a host: its own slurm.conf if the evidence has that, or else
/// `common`.
GresSupport gres_support_on(std::string_view host, const ClusterEvidence& evidence, const GresSupport& common,
                            Release release);

}  // namespace gresly
