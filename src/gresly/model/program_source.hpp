#pragma once

#include "gresly/model/launch.hpp"

#include <optional>
#include <string>

// What the files beside a job script say about GPUs.
namespace gresly {

/// How a program's text picks its device.
struct DeviceExpression {
    enum class Kind : std::uint8_t {
        unknown,
        /// It names none, and so gets ordinal 0.
        default_device,
        number,
        /// The value of `variable`, which counts tasks or workers.
        variable,
        /// Something called a local rank, wherever that comes from.
        local_rank,
        global_rank,
        /// A rank modulo a count.
        wrapped_rank,
        every_gpu,
    };

    Kind kind = Kind::unknown;
    int number = 0;
    std::string variable;
    Span at;
};

/// The arguments of Lightning's Trainer or Fabric.
struct Trainer {
    Span at;
    /// Absent: all that it sees.
    Fact<int> devices;
    Fact<int> nodes;
    /// False if the program turns Lightning's detection of Slurm off.
    bool detects_slurm = true;
};

struct ProgramSource {
    DeviceExpression device;
    /// It imports modules that may be the author's own, and may pick a device there.
    bool has_own_imports = false;
    std::optional<Span> needs_gpu;
    std::optional<Span> joins_group;
    std::optional<DeviceOverride> sets_devices;
    std::optional<Trainer> trainer;
    /// Calls that leave the choice of device to JAX, and to submitit.
    std::optional<Span> jax_initialize;
    bool jax_is_optional = false;
    std::optional<Span> submitit_export;
};

/// The file that `accelerate config` writes.
struct AccelerateSettings {
    Fact<int> processes;
    Fact<int> machines;
    Fact<int> machine_rank;
    Fact<std::string> backend;
    /// DeepSpeed starts the other nodes' workers over ssh or MPI.
    bool reaches_other_nodes = false;
};

/// A Dockerfile or an Apptainer definition.
struct ContainerRecipe {
    /// The image that its last stage starts from.
    Located<std::string> base;
    bool sets_visible_devices = false;
};

}  // namespace gresly
