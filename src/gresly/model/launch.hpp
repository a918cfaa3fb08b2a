#pragma once

#include "gresly/base/indexes.hpp"
#include "gresly/model/fact.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

// What a job's commands do with its GPUs. An ordinal counts within the GPUs that one process sees.
namespace gresly {

enum class Framework : std::uint8_t {
    unknown,
    nccl_tests,
    torchrun,
    accelerate,
    deepspeed,
    mpirun,
    lightning,
    jax,
    /// A program that chooses GPUs by a rule of its own, such as GROMACS or vLLM.
    application,
};

/// A program that starts the workers itself. A fact is assumed where it is left at its default.
struct Launcher {
    /// The node rank of a launcher that is given text such as "$SLURM_NODEID", which no shell has expanded.
    static constexpr int unexpanded_rank = -1;

    Framework framework = Framework::unknown;
    std::string name;
    Span at;
    /// On how many nodes it must be started. Absent if it reaches other nodes by itself.
    Fact<int> nodes;
    /// How many workers one copy starts on its node.
    Fact<int> workers;
    /// Which of the `nodes` this copy claims to be.
    Fact<int> node_rank;
    /// False where the copies are numbered as they meet, so that `node_rank` has no effect.
    Fact<bool> heeds_node_rank;
    /// Where its copies meet, and the option that says so, whether or not its value is known.
    Fact<std::string> address;
    Span address_option;
    /// Of one that reaches other nodes by itself: the workers on each of the job's nodes. Empty: unknown.
    std::vector<int> spread;
    /// Its ranks go round the nodes.
    bool is_cyclic = false;
    /// Each worker is shown only its own GPU, and is local rank 0.
    Span isolates_workers;
};

struct Container {
    enum class Runtime : std::uint8_t { pyxis, apptainer, docker, podman, other };

    Runtime runtime = Runtime::pyxis;
    /// The image option, or the runtime's subcommand.
    Span at;
    /// Whether the GPU driver is put into it. It points at what decides.
    Fact<bool> has_driver;
    /// The driver that it is given is NVIDIA's alone.
    bool is_for_nvidia = false;
    /// enroot adds nvidia-smi and no CUDA library, for want of NVIDIA_DRIVER_CAPABILITIES=compute.
    bool lacks_compute = false;
    /// The option by which it is given every GPU of the node, or those that Slurm's variable numbers.
    Span takes_every_gpu;
    Span takes_numbered_gpus;
};

/// The script or program sets or unsets one of the variables that list devices.
struct DeviceOverride {
    std::string variable;
    /// Nothing if it is unset or unknown.
    std::optional<std::string> value;
    Span at;
    /// The expansions that the value is made of.
    std::vector<Span> expansions;
    /// A program takes it from one of its own options, such as --gpu.
    bool is_from_argument = false;
};

/// The GPUs that a process sees.
struct GpuView {
    /// Slurm's index of each ordinal. Assumed where other settings than those in the evidence would change it.
    Fact<std::vector<int>> gpus;
    /// What Slurm gave the task, or the batch script.
    Indexes given;
    std::vector<DeviceOverride> overrides;
    /// ROCR_VISIBLE_DEVICES is set, whichever vendor's the GPUs are.
    bool has_rocr_list = false;
    /// An override names a device that the process cannot reach.
    bool names_missing_gpu = false;
    /// ROCm applied one list of devices to the result of another, and none was left.
    bool filtered_twice = false;
    /// It was given several MIG instances, and sees only the first.
    bool one_mig_instance = false;
};

/// Which ordinals a process opens.
struct DeviceChoice {
    enum class By : std::uint8_t {
        unknown,
        /// It only lists GPUs, as nvidia-smi does.
        listing,
        /// It is known to open none, as a rank that only directs the others.
        none,
        /// The same ordinals in every process.
        number,
        local_rank,
        global_rank,
        /// The local rank modulo the number of GPUs that it sees.
        wrapped_rank,
        /// All that it sees.
        every_gpu,
    };

    By by = By::unknown;
    Indexes ordinals;
    Span at;
    /// It follows from how such programs are usually written, not from this program's text.
    bool is_convention = false;
};

/// A framework that leaves it to srun to start its processes, and waits for this many.
struct World {
    Span at;
    Fact<int> nodes;
    Fact<int> tasks_per_node;
};

/// One program that may use a GPU: a task's command, or one worker of a launcher.
struct Process {
    std::string program;
    /// The word that names it.
    Span at;
    /// The command of the batch script that leads to it.
    Span command;
    Framework framework = Framework::unknown;
    /// Shared by its workers. If their number is unknown, one process stands for all.
    std::shared_ptr<const Launcher> launcher;
    int worker = 0;
    /// For what the batch script runs without srun, its place among the job's nodes.
    std::size_t job_node = 0;
    std::optional<Container> container;
    GpuView view;
    DeviceChoice choice;
    std::optional<World> world;
    /// The text which shows that it cannot run without a GPU.
    std::optional<Span> needs_gpu;
    /// The text which shows that it exchanges GPU memory with its peers.
    std::optional<Span> joins_group;
    /// Where it looks for its peers, if no launcher tells it.
    Fact<std::string> address;
    /// A variable that it cannot do without, and that nothing sets.
    std::optional<Located<std::string>> lacks_variable;
    /// It is in a branch or loop that may not be entered, or it is a guess which source is its own.
    bool is_doubtful = false;
    /// Its source imports modules that were not read, or moves data to devices that cannot be told.
    bool may_open_more = false;
    /// It is one of several copies that mpirun starts, perhaps on other nodes too.
    bool under_mpirun = false;
    /// Zero in the foreground. Background processes of one task that have the same wave run at the same time.
    int wave = 0;

    /// The GPUs that it opens, by Slurm's index.
    [[nodiscard]] Indexes opens() const;
    /// The ordinals that it asks for and does not have.
    [[nodiscard]] Indexes lacks() const;
};

/// What some processes do together.
struct GpuUse {
    /// Nothing: unknown, or there is no process.
    std::optional<Indexes> sees;
    Indexes opens;
    Indexes lacks;
};

GpuUse gpu_use(std::span<const Process> processes);

}  // namespace gresly
