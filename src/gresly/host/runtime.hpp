#pragma once

#include "gresly/base/result.hpp"

#include <chrono>
#include <string>
#include <vector>

namespace gresly {

/// The devices as a program would count them.
struct RuntimeDevices {
    /// "cuda" or "hip".
    std::string runtime;
    /// The PCI address of each ordinal. MIG instances have that of their card.
    std::vector<std::string> addresses;
};

/// Asks CUDA's driver library, or else HIP's, in a child process. It makes no context, so it takes no GPU memory.
Result<RuntimeDevices> ask_runtime(bool prefers_hip, std::chrono::milliseconds timeout);

}  // namespace gresly
