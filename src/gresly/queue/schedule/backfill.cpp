#include "gresly/queue/schedule/backfill.hpp"

#include "gresly/queue/request/stored.hpp"

#include <algorithm>
#include <limits>

namespace gresly {
namespace {

Timestamp or_never(std::optional<Timestamp> time) {
    return time.value_or(std::numeric_limits<Timestamp>::max());
}

}  // namespace

Backfill::Backfill(std::vector<Running> running, Timestamp now) : now_(now) {
    for (Running& job : running) {
        add_running(std::move(job));
    }
}

Backfill::Decision Backfill::offer(const Placer& place, const std::string& partition) {
    if (auto allocation = place_now(place)) {
        add_running({end_of(*allocation), allocation->nodes});
        return {.allocation = std::move(allocation)};
    }
    const bool is_first = std::ranges::count(reservations_, partition, &Reservation::partition) == 0;
    if (is_first) {
        reserve(place, partition);
    }
    return {.is_first = is_first};
}

std::optional<Allocation> Backfill::place_now(const Placer& place) const {
    // The time limit comes with the allocation, since it may be a partition's default.
    auto unhindered = place(held_from(0));
    if (!unhindered || reservations_.empty()) {
        return unhindered;
    }
    const std::optional<Timestamp> ends = end_of(*unhindered);
    auto allocation = place(taken_until(ends));
    return allocation && or_never(end_of(*allocation)) > or_never(ends) ? place(taken_until(std::nullopt)) : allocation;
}

InUse Backfill::taken_until(std::optional<Timestamp> ends) const {
    InUse taken = held_from(0);
    for (const Reservation& reservation : reservations_) {
        if (!reservation.starts || or_never(ends) > *reservation.starts) {
            taken.insert(taken.end(), reservation.holds.begin(), reservation.holds.end());
        }
    }
    return taken;
}

InUse Backfill::held_from(std::size_t first) const {
    InUse held;
    for (std::size_t i = first; i < running_.size(); ++i) {
        held.insert(held.end(), running_[i].holds.begin(), running_[i].holds.end());
    }
    return held;
}

std::optional<Timestamp> Backfill::end_of(const Allocation& allocation) const {
    const auto minutes = time_limit_of(allocation.minutes);
    return minutes ? std::optional(now_ + (*minutes * 60)) : std::nullopt;
}

void Backfill::add_running(Running job) {
    const auto after = std::ranges::upper_bound(running_, or_never(job.ends), {},
                                                [](const Running& each) { return or_never(each.ends); });
    running_.insert(after, std::move(job));
}

void Backfill::reserve(const Placer& place, const std::string& partition) {
    for (std::size_t ended = 0; ended <= running_.size(); ++ended) {
        if (auto allocation = place(held_from(ended))) {
            reservations_.push_back({partition, ended == 0 ? now_ : running_[ended - 1].ends, allocation->nodes});
            return;
        }
    }
}

}  // namespace gresly
