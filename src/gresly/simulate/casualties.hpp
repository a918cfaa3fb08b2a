#pragma once

#include "gresly/model/config.hpp"
#include "gresly/model/release.hpp"
#include "gresly/model/slurm_state.hpp"

#include <string>
#include <vector>

namespace gresly {

/// Running jobs that the controller ends when it reads a slurm.conf, for one cause.
struct Casualties {
    /// A clause: "gpu01 goes from 4 GPUs to 3".
    std::string cause;
    /// In the new file.
    Span at;
    /// Where they run.
    std::vector<std::string> nodes;
    /// Empty if only the nodes' listing shows that jobs run there.
    std::vector<std::string> jobs;
};

/// `before` is the slurm.conf in force, for nodes that `running` does not show. It may be empty.
std::vector<Casualties> casualties_of(const SlurmConf& conf, const SlurmConf& before, const SlurmState& running,
                                      Release release);

}  // namespace gresly
