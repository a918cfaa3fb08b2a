#pragma once

#include "gresly/engine/job/effective_request.hpp"
#include "gresly/engine/job/refuse.hpp"

#include <vector>

namespace gresly {

/// Those that the job names, else the default one.
Checked<std::vector<const Partition*>> partitions_for(const ResourceRequest& resources, const Request& request,
                                                      const Cluster& cluster);

/// Whether the nodes and features that the job names exist.
Checked<> check_names(const ResourceRequest& resources, const Request& request, const Cluster& cluster);

/// The partition's state and limits. `pends` in a refusal follows EnforcePartLimits.
Checked<> check_partition_limits(const EffectiveRequest& needs, const Request& request);

/// Marks a job that is larger than its whole partition, which most releases leave pending.
void note_oversize(const EffectiveRequest& needs, Refusal& refusal);

}  // namespace gresly
