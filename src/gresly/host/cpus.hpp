#pragma once

#include "gresly/host/detect.hpp"

namespace gresly {

/// Sets the layout, the numbering of the CPUs and the memory.
void detect_cpus(const DetectOptions& options, Detection& detection);

}  // namespace gresly
