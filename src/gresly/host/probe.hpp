#pragma once

#include "gresly/host/detect.hpp"
#include "gresly/model/probe.hpp"

namespace gresly {

/// Measures this process: its variables and CPUs, the GPUs that it can open, and how its runtime counts them.
ProbedRank probe_this_process(const DetectOptions& options);

}  // namespace gresly
