#pragma once

#include "gresly/simulate/job.hpp"

namespace gresly {

/// Whether Slurm's part of the simulation says what the symptom says: the same refusal from the same side, or the same
/// counts in a node's Reason. Any other symptom is not one that Slurm's part prints, and passes.
bool reproduces(const Evidence& evidence, const ClusterGuess& guess, Release release, const Symptom& symptom);

}  // namespace gresly
