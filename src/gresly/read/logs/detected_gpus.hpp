#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/hardware.hpp"

#include <span>
#include <string_view>
#include <vector>

namespace gresly {

/// The whole GPUs that one slurmd's messages describe as it found them, in the driver's order. None if any is in
/// MIG mode, since slurmd then lists only some of the instances.
std::vector<Gpu> read_detected_gpus(SourceView log, std::span<const std::string_view> messages);

}  // namespace gresly
