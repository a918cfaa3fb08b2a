#pragma once

#include "gresly/model/config.hpp"
#include "gresly/model/controller.hpp"
#include "gresly/model/release.hpp"

namespace gresly {

/// Whether slurmctld starts on a slurm.conf, as far as its syntax and the settings that bear on GPUs decide.
ControllerOutcome start_controller(const SlurmConf& conf, Release release);

}  // namespace gresly
