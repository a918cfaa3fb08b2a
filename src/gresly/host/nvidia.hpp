#pragma once

#include "gresly/host/detect.hpp"

#include <vector>

namespace gresly {

/// NVIDIA's GPUs: through NVML, else as /proc/driver/nvidia lists them, else just the cards on the bus.
/// Sets the state of the driver in `detection`, and adds its notes.
std::vector<Gpu> detect_nvidia_gpus(const DetectOptions& options, const std::vector<Gpu>& on_bus, Detection& detection);

}  // namespace gresly
