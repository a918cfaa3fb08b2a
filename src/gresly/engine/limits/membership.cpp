#include "gresly/engine/limits/membership.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace gresly {
namespace {

/// The one for the partition beats the general one. Null if the user has none with that account, or no default.
const Association* association_of(const ResourceRequest& resources, const Partition& partition,
                                  std::span<const Association* const> own) {
    std::string account = to_lower(resources.account);
    if (account.empty()) {
        const auto usual = std::ranges::find_if(own, &Association::is_default);
        const bool has_one =
            !own.empty() && std::ranges::count(own, own.front()->account, &Association::account) == std::ssize(own);
        account = usual != own.end() ? (*usual)->account : account;
        account = has_one ? own.front()->account : account;
    }
    const Association* found = nullptr;
    for (const Association* each : own) {
        if (each->account == account &&
            (each->partition == partition.name || (each->partition.empty() && found == nullptr))) {
            found = each;
        }
    }
    return found;
}

bool shows_all_users(const Cluster& cluster) {
    const std::vector<Association>& all = cluster.accounting.shown->associations;
    return !contains(cluster.policy.private_data.value, "user") &&
           std::ranges::any_of(all,
                               [](const Association& each) { return each.account == "root" && each.user.empty(); });
}

std::string default_qos_of(const Association* association, const AccountListing& listing) {
    if (association != nullptr && association->qos) {
        if (!association->default_qos.empty()) {
            return association->default_qos;
        }
        return association->qos->size() == 1 ? association->qos->front() : "normal";
    }
    return listing.qos.size() == 1 && listing.qos.front().name == "normal" ? "normal" : "";
}

/// What the evidence lacks for the limits to be applied. Empty if nothing.
std::string_view what_is_missing(const Membership& membership, const Partition& partition,
                                 const ResourceRequest& resources, const Cluster& cluster) {
    const AccountListing& listing = *cluster.accounting.shown;
    if (std::ranges::none_of(listing.qos, &Qos::is_listed) || listing.associations.empty()) {
        return "add the output of 'sacctmgr -P show qos', 'sacctmgr -P show assoc' and 'scontrol show assoc_mgr'";
    }
    if (resources.submitter.name.empty()) {
        return "name the user with --user";
    }
    if (membership.associations.empty() || !membership.associations.front()->qos) {
        return "the job's association is not shown";
    }
    if (membership.associations.back()->account != "root") {
        return "the accounts above the job's are not shown";
    }
    return !partition.qos.value.empty() && membership.partition_qos == nullptr ? "the partition's QOS is not shown"
                                                                               : "";
}

void note_unseen_limits(const Partition& partition, const ResourceRequest& resources, const Request& request,
                        const Cluster& cluster, Membership& membership) {
    const Fact<Enforcement>& setting = cluster.accounting.enforces;
    const std::string_view missing = what_is_missing(membership, partition, resources, cluster);
    if (setting.is_known() && setting.value().associations && !missing.empty()) {
        membership.unchecked.push_back(
            {fmt::format("AccountingStorageEnforce lets limits of accounts and QOS refuse or hold the job; {}",
                         missing),
             Affects::admission, setting.at()});
    } else if (const bool is_own = !resources.qos.empty() && resources.qos != "normal";
               setting.is_unknown() && (is_own || !partition.qos.value.empty())) {
        membership.unchecked.push_back(
            {fmt::format("the QOS {} has limits that may refuse or hold the job",
                         is_own ? resources.qos : partition.qos.value),
             Affects::admission,
             is_own && request.has(Option::qos) ? request.find(Option::qos)->at : partition.qos.at});
    }
}

}  // namespace

std::vector<const Qos*> Membership::qos_in_order() const {
    const bool overrides = qos != nullptr && qos->has_flag("OverPartQOS");
    std::vector<const Qos*> both{overrides ? qos : partition_qos, overrides ? partition_qos : qos};
    both.resize(qos == partition_qos ? 1 : 2);
    std::erase(both, nullptr);
    return both;
}

std::vector<const Association*> accounts_from(std::string_view account, const AccountListing& listing) {
    constexpr std::size_t deepest = 64;
    std::vector<const Association*> line;
    while (!account.empty() && line.size() < deepest) {
        const auto found = std::ranges::find_if(listing.associations, [&](const Association& each) {
            return each.user.empty() && each.account == account;
        });
        if (found == listing.associations.end()) {
            break;
        }
        line.push_back(&*found);
        account = found->parent;
    }
    return line;
}

Checked<Membership> membership_in(const Partition& partition, const ResourceRequest& resources, const Request& request,
                                  const Cluster& cluster) {
    const Fact<Enforcement>& setting = cluster.accounting.enforces;
    const Enforcement enforces = setting.value_or({});
    const AccountListing& listing = *cluster.accounting.shown;
    const auto denied = [&](RefusalReason reason, Option option, std::string subject, Span at) {
        return refuse({.reason = reason,
                       .by = RefusedBy::controller,
                       .settings = given_among(request, {option}),
                       .subject = std::move(subject),
                       .limit_at = at});
    };
    std::vector<const Association*> own;
    for (const Association& each : listing.associations) {
        if (!each.user.empty() && each.user == resources.submitter.name) {
            own.push_back(&each);
        }
    }
    const Association* const association = association_of(resources, partition, own);
    const bool is_missing = own.empty()
                                ? !resources.submitter.name.empty() && shows_all_users(cluster)
                                : !resources.account.empty() || std::ranges::any_of(own, &Association::is_default);
    const bool may_refuse = setting.is_known() && resources.queued_as.empty();
    if (association == nullptr && is_missing && enforces.associations && may_refuse) {
        return denied(RefusalReason::unknown_account, Option::account, resources.account,
                      own.empty() ? setting.at() : own.front()->at);
    }
    Membership membership{.account = association != nullptr ? association->account : to_lower(resources.account),
                          .qos_name =
                              resources.qos.empty() ? default_qos_of(association, listing) : to_lower(resources.qos)};
    if (association != nullptr) {
        membership.associations = accounts_from(association->account, listing);
        membership.associations.insert(membership.associations.begin(), association);
    }
    membership.qos = listing.find_qos(membership.qos_name);
    membership.partition_qos = listing.find_qos(partition.qos.value);
    if (enforces.qos && may_refuse && association != nullptr && association->qos &&
        std::ranges::count(*association->qos, membership.qos_name) == 0) {
        return denied(RefusalReason::qos_not_allowed, Option::qos, membership.qos_name, association->at);
    }
    note_unseen_limits(partition, resources, request, cluster, membership);
    return membership;
}

}  // namespace gresly
