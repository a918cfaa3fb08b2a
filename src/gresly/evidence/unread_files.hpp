#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/unchecked.hpp"

#include <vector>

namespace gresly {

/// The files that could change the answer and were not read: those that could not be opened, templates, and Slurm's
/// files that gresly has no model of. Any other file that it does not recognise has no effect on Slurm.
std::vector<Unchecked> unread_files(const Inputs& inputs);

}  // namespace gresly
