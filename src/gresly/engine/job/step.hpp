#pragma once

#include "gresly/model/allocation.hpp"
#include "gresly/model/release.hpp"

namespace gresly {

/// Lays out one srun in a job, and binds its ranks to CPUs and GPUs. Read `srun` with the job's environment.
/// An srun outside any job is admitted first, and is then its own job's step.
Step bind_step(const Request& srun, const Job& job, const Cluster& cluster, Release release,
               const InUse& other_steps = {});

}  // namespace gresly
