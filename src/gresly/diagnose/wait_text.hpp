#pragma once

#include "gresly/model/cluster.hpp"
#include "gresly/model/workload.hpp"

#include <string>

namespace gresly {

/// What is in a job's way, as a clause: "3 GPUs of gpu01 are free, but job 6 holds all 8 of its CPUs".
std::string describe_wait(const Wait& wait, const Cluster& cluster);

/// Slurm's Reasons for want of nodes run into each other, but one that names a limit or a condition is exact.
bool agrees_with_reason(const Wait& wait, std::string_view shown);

}  // namespace gresly
