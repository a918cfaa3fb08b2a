#pragma once

#include "gresly/model/allocation.hpp"
#include "gresly/model/release.hpp"

namespace gresly {

/// Lays out one srun in a job, and binds its ranks to CPUs and GPUs. Read `srun` with the job's environment.
/// An srun outside any job is admitted first, and is then its own job's step.
Step bind_step(const Request& srun, const Job& job, const Cluster& cluster, Release release,
               const InUse& other_steps = {}, std::size_t turn = 0);

/// The node from which the search for the next step's nodes starts, given the `turn` that this step had.
std::size_t turn_after(const Step& step, std::size_t turn, Release release);

}  // namespace gresly
