#pragma once

#include <optional>
#include <string>

namespace gresly {

/// Whether the installed Slurm was built with NVML. Nothing if its plugins are not found beside the slurmd
/// on PATH or in the places where packages put them.
std::optional<bool> slurm_has_nvml_plugin(const std::string& root);

}  // namespace gresly
