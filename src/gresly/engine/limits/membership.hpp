#pragma once

#include "gresly/engine/job/refuse.hpp"
#include "gresly/model/cluster.hpp"
#include "gresly/model/release.hpp"
#include "gresly/model/resource_request.hpp"
#include "gresly/model/unchecked.hpp"

#include <vector>

namespace gresly {

/// The account and the QOS under which a job runs in one partition.
struct Membership {
    /// Empty: unknown.
    std::string account;
    std::string qos_name;
    /// The user's association, then its account's and those above. As far as they are shown.
    std::vector<const Association*> associations;
    /// Null if there is none, or it is not shown.
    const Qos* qos = nullptr;
    const Qos* partition_qos = nullptr;
    std::vector<Unchecked> unchecked;

    /// The one whose limits win first.
    [[nodiscard]] std::vector<const Qos*> qos_in_order() const;
};

/// Refuses an account or a QOS that is not the user's.
Checked<Membership> membership_in(const Partition& partition, const ResourceRequest& resources, const Request& request,
                                  const Cluster& cluster);

/// An account, then those above it.
std::vector<const Association*> accounts_from(std::string_view account, const AccountListing& listing);

}  // namespace gresly
