#include "gresly/evidence/accounts.hpp"
#include "gresly/base/text.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

namespace gresly {
namespace {

/// The controller's value is the one in force, and sacctmgr's line is the easier to read.
void update_owner(LimitOwner& owner, LimitOwner newer) {
    for (Limit& limit : newer.limits) {
        const auto same = std::ranges::find_if(
            owner.limits, [&](const Limit& each) { return each.kind == limit.kind && each.tres == limit.tres; });
        if (same == owner.limits.end()) {
            owner.limits.push_back(std::move(limit));
        } else if (newer.has_uses ? same->value != limit.value : same->value == limit.value) {
            *same = std::move(limit);
        }
    }
    if (newer.has_uses) {
        owner.uses = std::move(newer.uses);
    }
    owner.priority = std::max(owner.priority, newer.priority);
    owner.at = newer.is_listed ? newer.at : owner.at;
    owner.has_uses |= newer.has_uses;
    owner.is_listed |= newer.is_listed;
}

void update_one(Qos& qos, Qos newer) {
    qos.flags.insert(qos.flags.end(), newer.flags.begin(), newer.flags.end());
    update_owner(qos, std::move(static_cast<LimitOwner&>(newer)));
}

void update_one(Association& association, Association newer) {
    association.parent = newer.parent.empty() ? association.parent : newer.parent;
    association.default_qos = newer.default_qos.empty() ? association.default_qos : newer.default_qos;
    association.qos = newer.qos ? newer.qos : association.qos;
    association.is_default |= newer.is_default;
    association.fair_share = std::max(association.fair_share, newer.fair_share);
    update_owner(association, std::move(static_cast<LimitOwner&>(newer)));
}

void update_one(Submitter& user, const Submitter& newer) {
    user.uid = newer.uid ? newer.uid : user.uid;
    user.groups = newer.groups ? newer.groups : user.groups;
}

template <typename Item, typename Key, typename KeyOf>
void merge_items(std::vector<Item>& merged, std::map<Key, std::size_t>& places, std::vector<Item>& added,
                 KeyOf key_of) {
    for (Item& item : added) {
        if (const auto [known, is_new] = places.try_emplace(std::invoke(key_of, item), merged.size()); is_new) {
            merged.push_back(std::move(item));
        } else {
            update_one(merged[known->second], std::move(item));
        }
    }
}

}  // namespace

void AccountMerger::add(AccountListing listing) {
    merge_items(merged_.qos, qos_, listing.qos, &Qos::name);
    merge_items(merged_.users, users_, listing.users, &Submitter::name);
    std::ranges::move(listing.associations, std::back_inserter(associations_));
}

AccountListing AccountMerger::finish(std::string_view cluster) && {
    const std::string own(cluster.empty() && !associations_.empty() ? associations_.front().cluster : cluster);
    std::erase_if(associations_, [&](const Association& each) {
        return !each.cluster.empty() && !own.empty() && !each.cluster.ends_with('+') &&
               !equal_ignoring_case(own, each.cluster);
    });
    std::map<std::tuple<std::string, std::string, std::string>, std::size_t> places;
    merge_items(merged_.associations, places, associations_,
                [](const Association& each) { return std::tuple(each.account, each.user, each.partition); });
    return std::move(merged_);
}

}  // namespace gresly
