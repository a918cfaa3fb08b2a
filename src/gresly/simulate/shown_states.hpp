#pragma once

#include "gresly/simulate/cluster.hpp"

#include <deque>
#include <string>
#include <vector>

namespace gresly {

/// A cluster's outcome in which the nodes that the files cannot settle are as scontrol or sinfo shows them.
class SettledOutcome {
public:
    SettledOutcome(ClusterOutcome simulated, const SlurmState& slurm, const SourceSet& sources);

    [[nodiscard]] const ClusterOutcome& outcome() const { return outcome_; }
    /// The nodes whose state is the shown one.
    [[nodiscard]] const std::vector<std::string>& shown_nodes() const { return shown_nodes_; }
    [[nodiscard]] bool has_failure() const { return shows_failure_ || outcome_.has_failure(); }

private:
    ClusterOutcome outcome_;
    /// The members of the groups that were split.
    std::deque<SameNodes> members_;
    std::vector<std::string> shown_nodes_;
    bool shows_failure_ = false;
};

}  // namespace gresly
