#pragma once

#include "gresly/model/inputs.hpp"

#include <vector>

namespace gresly {

/// Gives each folder that has a slurm.conf of its own a scene, where there are several such folders.
void separate_clusters(Inputs& inputs);

/// The inputs, one cluster at a time. Where a paste shows several and only some have a symptom,
/// the others are there for comparison and are left out.
std::vector<Inputs> scenes_to_diagnose(const Inputs& inputs);

}  // namespace gresly
