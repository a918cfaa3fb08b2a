#pragma once

#include "gresly/base/result.hpp"
#include "gresly/model/hardware.hpp"

#include <chrono>
#include <string>
#include <vector>

namespace gresly {

struct NvmlReport {
    /// Never `no_plugin`, which is about Slurm.
    Nvml state = Nvml::no_library;
    std::string driver_version;
    /// A lost GPU has no other property. Affinity is in `cpus`.
    std::vector<Gpu> gpus;
};

/// Fails if the library hangs, crashes or gives an error that has no state of its own.
Result<NvmlReport> ask_nvml(const std::string& library, std::chrono::milliseconds timeout);

}  // namespace gresly
