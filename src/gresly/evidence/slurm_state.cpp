#include "gresly/evidence/slurm_state.hpp"

namespace gresly {

SlurmState gather_slurm_state(const Inputs& /*inputs*/) {
    return {};
}

}  // namespace gresly
