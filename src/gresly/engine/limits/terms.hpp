#pragma once

#include "gresly/engine/limits/limits.hpp"

#include <memory>

namespace gresly {

/// What binds a job in one partition, apart from the nodes themselves.
class Terms {
public:
    /// Refuses an account, a QOS or a reservation that is not the user's. The arguments must outlive it.
    static Checked<std::unique_ptr<Terms>> of(const Job& job, const Partition& partition, const Cluster& cluster,
                                              Release release);

    Terms(const Job& job, const Partition& partition, const Cluster& cluster, Release release, Membership membership,
          const Reservation* reservation);

    /// The partition's state, limits and lists of access.
    Checked<> check_partition();
    /// The limits that refuse a job as it is submitted.
    [[nodiscard]] Checked<> check_submission(const Workload* workload) const;
    /// The limit that keeps it pending: by its request, or else by what it would be given, unless that is null.
    [[nodiscard]] std::optional<Breach> breach_at_start(const Allocation* allocation, const Workload* workload) const;
    [[nodiscard]] Refusal refusal_for(Breach breach, bool pends) const;
    [[nodiscard]] std::vector<Unchecked> unchecked(const Workload* workload) const;

    /// Its partition has only the nodes of the job's reservation, and lacks the limits that its QOS lifts.
    [[nodiscard]] const EffectiveRequest& needs() const { return needs_; }
    [[nodiscard]] const Membership& membership() const { return membership_; }
    [[nodiscard]] const Reservation* reservation() const { return reservation_; }
    /// Its time limit, and the least that it would accept.
    [[nodiscard]] std::int64_t minutes() const { return minutes_; }
    [[nodiscard]] std::int64_t least_minutes() const;

private:
    const Request& request_;
    Membership membership_;
    const Reservation* reservation_;
    std::optional<Partition> changed_;
    EffectiveRequest needs_;
    std::int64_t minutes_;
};

}  // namespace gresly
