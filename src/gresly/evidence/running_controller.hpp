#pragma once

#include "gresly/model/config.hpp"
#include "gresly/model/inputs.hpp"
#include "gresly/model/slurm_state.hpp"

#include <optional>
#include <string>
#include <vector>

// What scontrol shows of the running controller, held against a copy of the configuration.
namespace gresly {

/// scontrol compares the slurm.conf of the host that it runs on with the controller's.
struct ComparedCopy {
    std::string host;
    bool is_same = false;
    Span at;
};

std::optional<ComparedCopy> copy_compared_by_scontrol(const Inputs& inputs, const SlurmState& slurm);

/// The resources in the running controller's GresTypes, each at the whole value. Unset if they are not shown.
Given<std::vector<Located<std::string>>> running_gres_types(const SlurmState& slurm);

/// Whether the controller knows GPUs, and this copy is sure not to.
bool lacks_running_gpu_type(const SlurmConf& conf, const SlurmState& slurm);

/// Whether scontrol was talking to another cluster than this copy is for, as it does under SLURM_CLUSTERS.
bool is_for_another_cluster(const SlurmConf& conf, const SlurmState& slurm);

/// Whether some node is up with more GPUs than this gres.conf would give it, and so must have read another.
bool is_contradicted_by_running_nodes(const GresConf& conf, const SlurmState& slurm);

}  // namespace gresly
