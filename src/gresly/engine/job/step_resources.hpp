#pragma once

#include "gresly/engine/job/step_request.hpp"

#include <cstdint>
#include <vector>

namespace gresly {

/// Carves a step's part out of what its job has free on one node.
class StepResources {
public:
    StepResources(const StepRequest& step, const Cluster& cluster, Release release)
        : step_(step), cluster_(cluster), release_(release) {}

    [[nodiscard]] std::int64_t supply_of(const NodeGrant& free, const GresRequest& gres) const;

    void take_gres(const NodeGrant& free, const GresRequest& gres, std::int64_t count, NodeGrant& grant) const;
    /// After the GRES, since those decide which cores are best.
    void take_cpus_and_memory(const NodeGrant& free, NodeGrant& grant) const;

private:
    [[nodiscard]] Indexes gpus_for(const NodeGrant& free, const GresRequest& gres) const;
    [[nodiscard]] Indexes cpus_for(const NodeGrant& free, const NodeGrant& grant) const;

    const StepRequest& step_;
    const Cluster& cluster_;
    Release release_;
};

/// What is left of a job's nodes beside its running steps.
std::vector<NodeGrant> left_of(std::vector<NodeGrant> nodes, const InUse& steps, bool steps_hold_cpus);

}  // namespace gresly
