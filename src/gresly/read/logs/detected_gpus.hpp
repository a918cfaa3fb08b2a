#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/hardware.hpp"

#include <span>
#include <string_view>
#include <vector>

namespace gresly {

/// Whether some GPU is in MIG mode. slurmd then counts the cards, and lists only some of their instances.
bool shows_mig(std::span<const std::string_view> messages);

/// The whole GPUs that one slurmd's messages describe as it found them, in the driver's order.
std::vector<Gpu> read_detected_gpus(SourceView log, std::span<const std::string_view> messages);

}  // namespace gresly
