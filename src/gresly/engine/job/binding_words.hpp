#pragma once

#include "gresly/model/release.hpp"
#include "gresly/model/resource_request.hpp"

#include <optional>
#include <string_view>

namespace gresly {

/// The value of --gpu-bind. Nothing if the command refuses it.
std::optional<GpuBinding> read_gpu_binding(std::string_view text, Release release);

/// What a value of --tres-bind says of GPUs or their shares, spelt as for --gpu-bind. Empty if nothing.
std::string_view gpu_part_of_tres_binding(std::string_view text);

}  // namespace gresly
