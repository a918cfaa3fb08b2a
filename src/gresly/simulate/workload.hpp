#pragma once

#include "gresly/model/cluster.hpp"
#include "gresly/model/slurm_state.hpp"
#include "gresly/model/workload.hpp"

namespace gresly {

/// The jobs that the listings show, with what each holds. What a node holds beyond them is a job with no id. Where a
/// listing gives only counts, the lowest free GPUs and the cores beside them stand in.
Workload workload_of(const SlurmState& slurm, const Cluster& cluster);

}  // namespace gresly
