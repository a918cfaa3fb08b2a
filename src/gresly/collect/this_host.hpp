#pragma once

#include "gresly/collect/live_slurm.hpp"
#include "gresly/model/inputs.hpp"

#include <chrono>
#include <string>

namespace gresly {

struct ThisHost {
    /// As Slurm knows it.
    std::string name;
    /// The slurm.conf that Slurm's commands read here. Empty if there is no such file.
    std::string slurm_conf;
    /// Slurm fetched its files from the controller, and will overwrite them.
    bool reads_cache = false;
};

struct ThisHostOptions {
    ControllerQuery controller;
    bool with_logs = true;
    /// Stands for "/" before the usual places of the configuration.
    std::string root;
};

/// Adds this host's configuration, the controller's view and the daemons' logs, all as this host's documents. What
/// exists and cannot be read is added to `inputs.skipped`. A host with no Slurm adds nothing.
ThisHost add_this_host(Inputs& inputs, const ThisHostOptions& options);

}  // namespace gresly
