#pragma once

#include "gresly/diagnose/change.hpp"
#include "gresly/evidence/evidence.hpp"

#include <set>
#include <string>
#include <vector>

namespace gresly {

/// What differs between two configurations, comments and spacing aside.
struct ConfigDifference {
    /// Of slurm.conf, in lower case.
    std::set<std::string> keys;
    /// The lines of nodes, gres.conf, cgroup.conf or the topology.
    bool in_nodes = false;
    bool in_partitions = false;

    [[nodiscard]] bool is_empty() const { return keys.empty() && !in_nodes && !in_partitions; }
};

ConfigDifference difference_between(const Evidence& before, const Evidence& after);

/// `to_drain` are the nodes whose jobs it would kill.
std::vector<std::string> steps_to_apply(const ConfigDifference& difference, std::span<const NodeChange> nodes,
                                        std::vector<std::string> to_drain, const SlurmConf& conf, Release release);

}  // namespace gresly
