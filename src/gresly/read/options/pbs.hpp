#pragma once

#include "gresly/model/request.hpp"

#include <span>

namespace gresly {

/// Sets what sbatch takes from the words of "#PBS" lines. It knows Torque's `gpus=`, but not PBS Pro's `ngpus=`.
void read_pbs_words(std::span<const Argument> words, Request& request);

}  // namespace gresly
