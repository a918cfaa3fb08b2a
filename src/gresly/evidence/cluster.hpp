#pragma once

#include "gresly/evidence/config.hpp"
#include "gresly/evidence/hardware.hpp"
#include "gresly/model/node_setup.hpp"
#include "gresly/model/slurm_state.hpp"
#include "gresly/model/symptom.hpp"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace gresly {

/// Nodes, one after another, that read the very same lines and have the same machine.
struct SameNodes {
    /// Empty for the one node that stands in where the evidence has a gres.conf and names no node at all.
    std::vector<std::string> names;
    NodeSetup setup;
};

/// All that is known of a cluster. It can be moved but not copied, since `nodes` points into the rest.
struct ClusterEvidence {
    ConfigEvidence config;
    HardwareEvidence hardware;
    SlurmState slurm;
    /// Every node once: those of the controller's slurm.conf. Where that is not seen whole, also those that
    /// scontrol, sinfo or gres.conf name.
    std::vector<SameNodes> nodes;
    /// The lines that stand in for those of an unseen slurm.conf. Their spans lie in scontrol's or sinfo's output.
    std::vector<std::unique_ptr<NodeLine>> shown_definitions;
};

/// Symptoms tell which node a listing with no host is of.
ClusterEvidence gather_cluster(const Inputs& inputs, SlurmState slurm, std::span<const Symptom> symptoms,
                               const ConfigEvidence* earlier = nullptr);

}  // namespace gresly
