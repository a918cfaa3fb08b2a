#pragma once

#include "gresly/model/hardware.hpp"

#include <chrono>
#include <string>
#include <vector>

namespace gresly {

struct DetectOptions {
    /// Stands for "/" before every path, so that a captured machine can be replayed.
    std::string root;
    std::string nvml_library = "libnvidia-ml.so.1";
    /// How long the driver may take to answer.
    std::chrono::milliseconds timeout = std::chrono::seconds(20);
};

struct Detection {
    /// Without its domain.
    std::string host;
    /// Its GPUs are known, and empty if it has none.
    Machine machine;
    /// What went wrong or could not be asked, as sentences.
    std::vector<std::string> notes;
};

/// Probes this machine. A driver that is missing, broken or hung gives a note, never a failure.
Detection detect_machine(const DetectOptions& options = {});

}  // namespace gresly
