#pragma once

#include "gresly/model/inputs.hpp"

#include <filesystem>
#include <span>

namespace gresly {

/// Adds the wrapper scripts, Python programs and settings that a job's script or command names, since they show which
/// GPU each rank opens. Each is taken from the first of the folders that has it.
void add_named_programs(Inputs& inputs, SourceId job, std::span<const std::filesystem::path> folders);

}  // namespace gresly
