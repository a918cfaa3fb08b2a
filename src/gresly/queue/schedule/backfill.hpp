#pragma once

#include "gresly/model/allocation.hpp"
#include "gresly/queue/store/records.hpp"

#include <functional>

namespace gresly {

/// The policy of one scheduling pass: first in, first out, except that a job may go ahead if that delays nobody at
/// the head of a partition. Offer it the waiting jobs in order.
///
/// The first job that has to wait reserves what it would get as running jobs end, in the order of their time limits
/// and then of their starts. A later job must leave that alone, or end before it is needed. So the job that a
/// reservation waits for can only move up in that order, and the wait is finite even if no job has a time limit.
class Backfill {
public:
    struct Running {
        /// Nothing: it has no limit.
        std::optional<Timestamp> ends;
        InUse holds;
    };

    /// Where the job would run beside what is in use, if anywhere.
    using Placer = std::function<std::optional<Allocation>(const InUse&)>;

    struct Decision {
        /// Nothing: it waits.
        std::optional<Allocation> allocation;
        /// It waits at the head of its partition.
        bool is_first = false;
    };

    /// `running` is in the order of their starts.
    Backfill(std::vector<Running> running, Timestamp now);

    Decision offer(const Placer& place, const std::string& partition);

private:
    struct Reservation {
        std::string partition;
        /// Nothing: when a job without a limit ends, which may be at any moment.
        std::optional<Timestamp> starts;
        InUse holds;
    };

    [[nodiscard]] std::optional<Allocation> place_now(const Placer& place) const;
    /// With the reservations that a job which lasts until `ends` could delay.
    [[nodiscard]] InUse taken_until(std::optional<Timestamp> ends) const;
    [[nodiscard]] InUse held_from(std::size_t first) const;
    [[nodiscard]] std::optional<Timestamp> end_of(const Allocation& allocation) const;
    void add_running(Running job);
    void reserve(const Placer& place, const std::string& partition);

    /// In the order in which they are expected to end.
    std::vector<Running> running_;
    std::vector<Reservation> reservations_;
    Timestamp now_;
};

}  // namespace gresly
