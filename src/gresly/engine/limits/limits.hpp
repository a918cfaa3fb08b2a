#pragma once

#include "gresly/engine/limits/charge.hpp"
#include "gresly/engine/limits/membership.hpp"
#include "gresly/model/workload.hpp"

#include <optional>

namespace gresly {

/// The limits of one job's QOS and associations, in the order in which Slurm applies them.
class JobLimits {
public:
    /// With no `workload` the cluster is idle. The arguments must outlive it.
    JobLimits(const EffectiveRequest& needs, const Membership& membership, const Workload* workload)
        : needs_(needs), membership_(membership), workload_(workload) {}

    /// What refuses the job: a limit on submitted jobs, or under DenyOnLimit one that it breaks by itself.
    [[nodiscard]] std::optional<Breach> at_submission(const Charge& charge) const;
    /// What keeps it pending.
    [[nodiscard]] std::optional<Breach> at_start(const Charge& charge) const;
    /// Those on which jobs run that count against a limit on nodes with it, ascending. Slurm tries them first.
    [[nodiscard]] std::vector<std::size_t> nodes_counted_already() const;
    /// The time that it gets if neither it nor the partition names one.
    [[nodiscard]] std::int64_t longest_minutes() const;
    /// The limits in force that cannot be applied with what is shown.
    [[nodiscard]] std::vector<Unchecked> unchecked() const;

private:
    struct Applied {
        const Limit* limit;
        const LimitOwner* owner;
        /// One of these two is the owner.
        const Qos* qos;
        const Association* association;
    };

    [[nodiscard]] std::vector<Applied> in_force(std::span<const LimitKind> of_qos,
                                                std::span<const LimitKind> of_associations) const;
    [[nodiscard]] bool counts_against(const Applied& applied, const JobIdentity& job) const;
    [[nodiscard]] Breach measure(const Applied& applied, const Charge& charge, bool with_others) const;
    void add_visible_use(const Applied& applied, const Charge& charge, Breach& breach) const;
    [[nodiscard]] bool is_broken(const Breach& breach) const;

    const EffectiveRequest& needs_;
    const Membership& membership_;
    const Workload* workload_;
    /// Whether the second account lies below the first.
    mutable std::map<std::pair<const Association*, std::string_view>, bool> lies_below_;
};

}  // namespace gresly
