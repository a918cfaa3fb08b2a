#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/symptom.hpp"

#include <vector>

namespace gresly {

/// What logs, output, Slurm's states and the prose around them show to be wrong.
std::vector<Symptom> gather_symptoms(const Inputs& inputs);

/// The daemons' logs, less those that a later start-up in another file supersedes.
std::vector<const Document*> current_logs(const Inputs& inputs);

}  // namespace gresly
