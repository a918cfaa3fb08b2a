#pragma once

#include "gresly/model/hardware.hpp"

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace gresly {

struct DetectOptions {
    /// Stands for "/" before every path, so that a captured machine can be replayed.
    std::string root;
    std::string nvml_library = "libnvidia-ml.so.1";
    /// One of hwloc's synthetic descriptions, such as "pack:2 core:4 pu:2", in place of this machine's CPUs.
    std::string topology;
    /// How long the driver may take to answer.
    std::chrono::milliseconds timeout = std::chrono::seconds(20);
};

struct Detection {
    /// Without its domain.
    std::string host;
    /// Its GPUs are known, and empty if it has none.
    Machine machine;
    /// The operating system's CPU ids of each of Slurm's cores.
    std::vector<Indexes> cpus_of_core;
    /// NVIDIA GPUs that the machine has and that NVML does not show to this process, as in a job or a container.
    int hidden_gpus = 0;
    /// Unknown if no Slurm was found.
    std::optional<bool> slurm_has_nvml_plugin;
    /// What went wrong or could not be asked, as sentences.
    std::vector<std::string> notes;
};

/// Without its domain.
std::string this_host_name(const std::string& root = "");

/// Probes this machine. A driver that is missing, broken or hung gives a note, never a failure.
Detection detect_machine(const DetectOptions& options = {});

}  // namespace gresly
