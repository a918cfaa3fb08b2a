#pragma once

#include "gresly/model/inputs.hpp"
#include "gresly/model/submission.hpp"
#include "gresly/model/symptom.hpp"

#include <span>

namespace gresly {

/// Says of each symptom in what kind of document it stands, and which try printed it: the command above it, the job
/// whose id its file has, or the one job that writes to a file of that name.
void trace_origins(const Inputs& inputs, std::span<const Submission> jobs, std::span<Symptom> symptoms);

}  // namespace gresly
