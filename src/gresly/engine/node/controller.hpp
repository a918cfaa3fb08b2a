#pragma once

#include "gresly/model/config.hpp"
#include "gresly/model/controller.hpp"
#include "gresly/model/release.hpp"

namespace gresly {

/// Whether slurmctld starts on its files, as far as their syntax and the settings that bear on GPUs decide.
ControllerOutcome start_controller(const HostConfig& config, Release release);

/// The releases that have the select plugin which slurm.conf names, or all of them if none has.
SeriesSet releases_with_select_plugin(const SlurmConf& conf);

}  // namespace gresly
