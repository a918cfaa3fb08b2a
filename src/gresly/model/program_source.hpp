#pragma once

#include "gresly/model/launch.hpp"

#include "gresly/model/formula.hpp"
#include <optional>
#include <string>

// What the files beside a job script say about GPUs.
namespace gresly {

/// A call by which one process, or the workers that it spawns, use several GPUs.
struct Spreading {
    Span at;
    /// Nothing: all that it sees.
    std::optional<Formula> count;
    bool is_optional = false;
};

/// The arguments of Lightning's Trainer or Fabric.
struct Trainer {
    Span at;
    /// Nothing: the default, which is all the devices that it sees, and one node.
    std::optional<Formula> devices;
    std::optional<Formula> nodes;
    /// Where `devices` is a list.
    std::vector<int> listed;
    /// False if the program turns Lightning's detection of Slurm off.
    bool detects_slurm = true;
};

struct ProgramSource {
    /// The device that it makes the current one, and those that it moves data to. Each is `one_of` its calls.
    Formula selects;
    Formula moves_to;
    std::optional<Spreading> spreads;
    /// A library that takes the first GPU unless it is told otherwise.
    std::optional<Span> takes_first_gpu;
    /// It uses a library that opens a GPU if there is one.
    bool has_gpu_library = false;
    /// The variables of a launcher without which it stops.
    std::vector<Located<std::string>> required_variables;
    /// It finds its peers through MASTER_ADDR, and does not set that itself.
    bool meets_by_variable = false;
    /// It imports modules that are not at hand, and may pick a device there.
    bool has_own_imports = false;
    std::optional<Span> needs_gpu;
    std::optional<Span> joins_group;
    std::optional<DeviceOverride> sets_devices;
    std::optional<Trainer> trainer;
    /// Calls that leave the choice of device to JAX, and to submitit.
    std::optional<Span> jax_initialize;
    bool jax_is_optional = false;
    /// Its `local_device_ids` are given: as these, or as something computed.
    std::optional<std::vector<int>> jax_devices;
    std::optional<Span> submitit_export;
};

/// The file that `accelerate config` writes.
struct AccelerateSettings {
    Fact<int> processes;
    Fact<int> machines;
    Fact<int> machine_rank;
    Fact<std::string> backend;
    Fact<std::string> address;
    /// `distributed_type`, such as "NO" or "DEEPSPEED", and `deepspeed_multinode_launcher`. Empty: not said.
    std::string distribution;
    std::string remote_launcher;
    Fact<std::string> gpu_ids;
};

/// A Dockerfile or an Apptainer definition.
struct ContainerRecipe {
    /// The image that its last stage starts from.
    Located<std::string> base;
    bool sets_visible_devices = false;
    bool sets_capabilities = false;
};

}  // namespace gresly
