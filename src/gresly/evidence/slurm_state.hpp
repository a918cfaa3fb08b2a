#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/slurm_state.hpp"

namespace gresly {

/// All Slurm output as one picture. Where two documents show the same thing, the later wins.
SlurmState gather_slurm_state(const Inputs& inputs);

}  // namespace gresly
