#pragma once

#include "gresly/engine/limits/terms.hpp"
#include "gresly/model/workload.hpp"

#include <span>

namespace gresly {

/// The jobs that stand before one in the queue of a partition.
struct PlaceInQueue {
    /// A job with the partition in which it waits, in the scheduler's order.
    std::vector<std::pair<const QueuedJob*, const Partition*>> ahead;
    /// The weight that could put it before or behind another job, which gresly cannot work out.
    std::optional<Unchecked> doubt;
};

/// Of the jobs that only nodes keep waiting. A new job's priority is worked out from its QOS and its partition.
PlaceInQueue place_in_queue(const Terms& terms, const Workload& workload);

}  // namespace gresly
