#pragma once

#include "gresly/base/result.hpp"
#include "gresly/diagnose/finding.hpp"
#include "gresly/simulate/gpu_states.hpp"
#include "gresly/simulate/job.hpp"

#include <map>

namespace gresly {

/// Empty members leave nothing out.
struct StatusFilter {
    std::string partition;
    std::string type;
    std::vector<std::string> nodes;
};

/// Pending jobs that wait for the same thing.
struct WaitingGroup {
    std::string reason;
    /// A clause, as far as it was worked out. Else empty.
    std::string cause;
    std::vector<const QueuedJob*> jobs;
};

/// Where each GPU stands. It points into the simulator and its evidence.
struct ClusterStatus {
    const Cluster* cluster = nullptr;
    std::optional<Timestamp> time;
    std::vector<NodeStatus> nodes;
    /// By node, its Reason.
    std::map<std::size_t, std::string_view> reasons;
    /// The largest first.
    std::vector<WaitingGroup> waiting;
    /// By node, what its drivers say is wrong.
    std::map<std::size_t, std::string> faults;
    std::vector<Finding> findings;
    std::vector<Unchecked> unchecked;
    std::vector<std::string> assumptions;

    [[nodiscard]] std::int64_t count(GpuState state) const;
    [[nodiscard]] const std::string& name(const NodeStatus& node) const { return cluster->nodes[node.node].name; }
    /// "cpus", "reservation" and so on. Empty for one that is allocated or free.
    [[nodiscard]] static std::string_view cause(const NodeStatus& node, const GpuStatus& gpu);
    [[nodiscard]] std::string_view fault(const NodeStatus& node) const {
        const auto found = faults.find(node.node);
        return found == faults.end() ? std::string_view() : found->second;
    }
    /// Of a node that is out its Reason, and of a reserved one the reservation's name.
    [[nodiscard]] std::string_view detail(const NodeStatus& node) const;
};

/// Fails if the listings do not show which GPUs are in use. With `explains_waits`, the first of the pending jobs are
/// tried on the cluster.
Result<ClusterStatus> status_of(const Evidence& evidence, const JobSimulator& simulator, Release release,
                                const StatusFilter& filter, bool explains_waits);

/// What strands GPUs, and the defaults that would.
std::vector<Finding> stranding_findings(const ClusterStatus& status, const Evidence& evidence, Release release);

}  // namespace gresly
