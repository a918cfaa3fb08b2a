#pragma once

#include "gresly/engine/job/effective_request.hpp"
#include "gresly/engine/limits/membership.hpp"

namespace gresly {

/// Whether the partition's lists of accounts, QOS and groups let the job in. What cannot be told is added to
/// `membership.unchecked`.
Checked<> check_partition_access(const EffectiveRequest& needs, const Request& request, Membership& membership);

/// The reservation that the job names, if it may use it. Null if it names none, or none is shown.
Checked<const Reservation*> reservation_for(const ResourceRequest& resources, const Request& request,
                                            const Cluster& cluster, Membership& membership);

}  // namespace gresly
