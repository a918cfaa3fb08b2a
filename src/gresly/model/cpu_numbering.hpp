#pragma once

#include "gresly/base/indexes.hpp"
#include "gresly/model/cpu_layout.hpp"

#include <map>
#include <optional>
#include <vector>

// Slurm numbers cores socket by socket. The operating system may alternate its CPU ids between the sockets,
// and numbers a core's second thread either after all the cores or next to the first.
namespace gresly {

/// The core of each CPU id, if the NUMA nodes show how the ids run.
std::optional<std::vector<int>> cores_from_numa_nodes(const std::map<int, Indexes>& numa_cpus, const CpuLayout& layout);

/// Nothing if one of the ids is not the machine's.
std::optional<Indexes> cores_of_cpus(const Indexes& cpus, const std::vector<int>& core_of_cpu);
/// With no more than the layout to go by. Nothing unless the ids are whole cores in one of the usual numberings.
std::optional<Indexes> cores_of_cpus(const Indexes& cpus, const CpuLayout& layout);

}  // namespace gresly
