#pragma once

#include "gresly/evidence/job_listings.hpp"
#include "gresly/model/inputs.hpp"
#include "gresly/model/slurm_state.hpp"
#include "gresly/model/symptom.hpp"

#include <vector>

namespace gresly {

/// What logs, output, Slurm's states and the prose around them show to be wrong.
std::vector<Symptom> gather_symptoms(const Inputs& inputs, const SlurmState& slurm, const JobListings& listings);

/// The daemons' logs, less those that a later start-up in another file supersedes.
std::vector<const Document*> current_logs(const Inputs& inputs);

}  // namespace gresly
