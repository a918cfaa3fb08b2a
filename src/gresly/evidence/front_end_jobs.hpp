#pragma once

#include "gresly/evidence/submissions.hpp"

namespace gresly {

/// Adds what Open OnDemand, Dask and submitit would submit. The user's own files come before the portal's records.
void add_front_end_jobs(const Inputs& inputs, Submissions& submissions);

}  // namespace gresly
