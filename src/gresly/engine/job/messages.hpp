#pragma once

#include "gresly/model/refusal.hpp"
#include "gresly/model/release.hpp"

#include <string>
#include <vector>

namespace gresly {

/// The lines that the command prints, prefixes included. None for a job that pends or whose fate is unknown.
std::vector<std::string> slurm_error_lines(const Refusal& refusal, SlurmCommand command, Release release);

/// The Reason that squeue shows for a job that pends.
std::string pending_reason(const Refusal& refusal, Release release);

/// The error lines as one text, or the Reason. Empty for an unknown fate.
std::string slurm_message(const Refusal& refusal, SlurmCommand command, Release release);

}  // namespace gresly
