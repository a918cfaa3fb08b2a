#pragma once

#include "gresly/model/inputs.hpp"

#include <string>

namespace gresly {

/// Adds the wrapper scripts and Python programs that a job's script or command names, since they show which GPU each
/// rank opens. `folder` is where the job runs, if not here.
void add_named_programs(Inputs& inputs, SourceId job, const std::string& folder = "");

}  // namespace gresly
