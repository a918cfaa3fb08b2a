#pragma once

#include "gresly/evidence/cluster.hpp"
#include "gresly/model/controller.hpp"
#include "gresly/model/registration.hpp"

#include <string>
#include <vector>

namespace gresly {

/// Nodes whose set-ups have equal values, and so register alike. The indexes in `registration` hold for each
/// member's own `setup`: `member->setup.gres_lines[cause.line]`.
struct NodeGroup {
    Registration registration;
    /// Never empty. They point into the evidence.
    std::vector<const SameNodes*> members;

    [[nodiscard]] const NodeSetup& setup() const { return members.front()->setup; }
    [[nodiscard]] std::vector<std::string> names() const;
};

struct ClusterOutcome {
    ControllerOutcome controller;
    /// In the order of their first members. Each is as it would register if the controller ran.
    std::vector<NodeGroup> groups;

    /// The group's state, or `down` if the controller does not start.
    [[nodiscard]] NodeState state_of(const NodeGroup& group) const;
    /// Whether the controller fails, or a node is drained or down.
    [[nodiscard]] bool has_failure() const;
    /// Sentences such as "the hardware of gpu[01-04] is as configured", about nodes with generic resources.
    [[nodiscard]] std::vector<std::string> assumptions() const;
};

/// Starts the controller and every node, running the engine once a group.
ClusterOutcome simulate_cluster(const ClusterEvidence& evidence, Release release);

}  // namespace gresly
