#pragma once

#include <string_view>

namespace gresly {

/// Whether the text holds what scontrol, sinfo, squeue or sacct printed, as text or JSON.
bool looks_like_slurm_output(std::string_view text);

}  // namespace gresly
