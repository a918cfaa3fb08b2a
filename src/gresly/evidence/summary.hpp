#pragma once

#include "gresly/base/result.hpp"
#include "gresly/model/inputs.hpp"

#include <string>

namespace gresly {

/// What a hardware listing or Slurm output shows, in one line: "4 GPUs: 4 x NVIDIA A100", "12 nodes, 2 partitions".
/// Empty for other kinds. Fails if the document is malformed, as a hardware.json with a bad value is.
Result<std::string> summarise(const Inputs& inputs, const Document& document);

}  // namespace gresly
