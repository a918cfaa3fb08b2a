#pragma once

#include "gresly/read/paste/parts.hpp"

#include <vector>

namespace gresly {

/// Whether a part is a batch script, or a command that submits a job.
bool is_job(const Part& part);

/// People show a job that works and say in words which option breaks it, or name their options and show no job.
/// Puts the job that fails in the parts, with those options where the prose has them.
void rebuild_failing_job(std::vector<Part>& parts);

}  // namespace gresly
