#include "gresly/launch/programs.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/launch/launchers/known.hpp"
#include "gresly/launch/options.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

using By = DeviceChoice::By;

DeviceChoice wrapped_choice(const Invocation& call, Span at) {
    if (!call.local_rank.has_value() || call.visible_gpus.value_or(0) == 0) {
        return {.by = By::wrapped_rank, .at = at};
    }
    return {.by = By::wrapped_rank, .ordinals = {call.local_rank.or_zero() % call.visible_gpus.or_zero()}, .at = at};
}

DeviceChoice choice_in_source(const Invocation& call, const ProgramSource& source) {
    using Kind = DeviceExpression::Kind;
    const DeviceExpression& device = source.device;
    switch (device.kind) {
    case Kind::unknown: break;
    case Kind::default_device:
        return {.by = By::number, .ordinals = {0}, .at = device.at, .is_convention = source.has_own_imports};
    case Kind::number: return {.by = By::number, .ordinals = {device.number}, .at = device.at};
    case Kind::variable:
        return choice_by_rank(contains(device.variable, "LOCAL") ? By::local_rank : By::global_rank,
                              call.number_in(device.variable), device.at);
    case Kind::local_rank: {
        DeviceChoice choice = choice_by_rank(By::local_rank, call.local_rank, device.at);
        choice.is_convention = true;
        return choice;
    }
    case Kind::global_rank: return choice_by_rank(By::global_rank, call.global_rank, device.at);
    case Kind::wrapped_rank: return wrapped_choice(call, device.at);
    case Kind::every_gpu:
        return {.by = By::every_gpu, .ordinals = index_range(0, call.visible_gpus.or_zero()), .at = device.at};
    }
    return {};
}

/// What a worker does unless its source says otherwise.
DeviceChoice choice_under(const Launcher& launcher, const Invocation& call) {
    const Span at = launcher.workers.at().has_source() ? launcher.workers.at() : launcher.at;
    DeviceChoice choice = launcher.framework == Framework::accelerate
                              ? wrapped_choice(call, at)
                              : choice_by_rank(By::local_rank, call.local_rank, at);
    choice.is_convention = true;
    return choice;
}

/// Whether `word`, one of the `arguments`, is this value of an option such as `--device` or `accelerator=`.
bool names_device(std::span<const ShellWord> arguments, const ShellWord& word, std::string_view device) {
    const std::string_view text = word.value.view();
    const std::size_t equals = text.find('=');
    const bool stands_alone = equals == std::string_view::npos && &word != arguments.data();
    const std::string_view option = stands_alone ? std::prev(&word)->value.view() : text.substr(0, equals);
    return text.substr(equals + 1) == device && (contains(option, "device") || contains(option, "accelerator"));
}

bool is_told_to_use_cpus(std::span<const ShellWord> arguments) {
    return std::ranges::any_of(arguments, [&](const ShellWord& word) {
        return names_device(arguments, word, "cpu") ||
               is_among(word.value.view(), "--cpu --no-cuda --no_cuda --use_cpu");
    });
}

/// Arguments such as `--device cuda:1` and `-x cuda:0,1,2`, which many programs take.
void describe_arguments(const Invocation& call, Process& process) {
    for (const ShellWord& word : call.entry.arguments) {
        const std::string_view text = word.value.view();
        const std::string_view value = text.substr(text.find('=') + 1);
        if (!value.starts_with("cuda:") && !names_device(call.entry.arguments, word, "cuda")) {
            continue;
        }
        process.needs_gpu = word.at;
        if (const auto ordinals = parse_indexes(without_prefix(value, "cuda:")); ordinals && !ordinals->empty()) {
            process.choice = {.by = By::number, .ordinals = *ordinals, .at = word.at, .is_convention = true};
        } else if (value == "cuda:all") {
            process.choice = {
                .by = By::every_gpu, .ordinals = index_range(0, call.visible_gpus.or_zero()), .at = word.at};
        }
    }
}

/// A model server that splits its model over as many GPUs as it is told. On several nodes the others may give some.
void describe_model_server(const Invocation& call, Process& process) {
    const std::span<const ShellWord> words = call.entry.arguments;
    if (call.job_nodes > 1 || (!call.entry.name.starts_with("vllm") && !call.entry.name.starts_with("sglang"))) {
        return;
    }
    for (std::size_t index = 0; index < words.size(); ++index) {
        const std::string_view text = words[index].value.view();
        const std::size_t equals = text.find('=');
        const bool is_attached = equals != std::string_view::npos || index + 1 == words.size();
        const ShellWord& value = is_attached ? words[index] : words[index + 1];
        const std::optional<int> count = parse_integer(is_attached ? text.substr(equals + 1) : value.value.view());
        if (count > 0 && count <= limits::index &&
            is_among(text.substr(0, equals), "--tensor-parallel-size --tensor_parallel_size -tp --tp --tp-size")) {
            process.choice = {
                .by = By::number, .ordinals = index_range(0, *count), .at = value.at, .is_convention = true};
        }
    }
}

}  // namespace

DeviceChoice choice_by_rank(DeviceChoice::By by, const Fact<int>& rank, Span at) {
    if (!rank.has_value() || rank.value() < 0 || rank.value() > limits::ranks) {
        return {};
    }
    return {.by = by, .ordinals = {rank.or_zero()}, .at = at, .is_convention = rank.is_assumed()};
}

bool is_utility(std::string_view name) {
    return is_among(name,
                    "awk basename bc cat cd chmod conda cp curl cut date df dirname du echo env expr find free "
                    "getent git grep gunzip gzip head hostname id ip kill ln ls lscpu mamba micromamba mkdir mktemp "
                    "ml module mv nproc nvcc pip pip3 popd printenv printf ps pushd pwd readlink realpath rm rsync "
                    "sacct scancel scontrol sed seq set shopt shuf sinfo sleep sort source spack squeue tail tar "
                    "tee touch tr trap type ulimit umask uname uniq unzip wandb wc wget which whoami . [ exec");
}

bool hides_commands(const Entry& entry) {
    if (entry.name == "ray") {
        // These act only on the node where they run.
        return entry.arguments.empty() || !is_among(entry.arguments[0].value.view(), "start stop");
    }
    return entry.name.empty() || is_among(entry.name, "ssh pdsh clush parallel xargs sbatch salloc ibrun jsrun aprun");
}

std::optional<ChildCommand> child_command_of(const Invocation& call) {
    static constexpr std::array readers{wrapper_command,  apptainer_command,  docker_command,    other_runtime_command,
                                        torchrun_command, accelerate_command, deepspeed_command, mpirun_command};
    for (const auto reader : readers) {
        if (std::optional<ChildCommand> child = reader(call)) {
            return child;
        }
    }
    return std::nullopt;
}

std::vector<VariableSetting> worker_variables(const Launcher& launcher, const Fact<int>& local,
                                              const Fact<int>& global) {
    const auto text = [](const Fact<int>& rank) {
        return rank.has_value() ? ShellText::made(std::to_string(rank.or_zero())) : ShellText::unknown();
    };
    if (launcher.framework != Framework::mpirun) {
        return {{"LOCAL_RANK", text(local)}, {"RANK", text(global)}};
    }
    // Open MPI, MPICH and Intel MPI, and MVAPICH.
    return {{"OMPI_COMM_WORLD_LOCAL_RANK", text(local)},
            {"MPI_LOCALRANKID", text(local)},
            {"MV2_COMM_WORLD_LOCAL_RANK", text(local)},
            {"OMPI_COMM_WORLD_RANK", text(global)},
            {"PMI_RANK", text(global)}};
}

std::optional<DeviceOverride> own_override(const Invocation& call, const ProgramSource& source) {
    return source.sets_devices ? source.sets_devices : submitit_override(call, source);
}

void describe_program(const Invocation& call, const ProgramSource& source, Process& process) {
    if (is_among(call.entry.name, "nvidia-smi rocm-smi amd-smi rocminfo nvtop gpustat dcgmi")) {
        process.choice = {.by = By::listing, .at = call.entry.at};
        return;
    }
    if (is_told_to_use_cpus(call.entry.arguments)) {
        return;
    }
    process.needs_gpu = source.needs_gpu;
    process.joins_group = source.joins_group;
    if (describe_nccl_test(call, process) || describe_lightning(call, source, process) ||
        describe_jax(call, source, process)) {
        return;
    }
    process.choice = choice_in_source(call, source);
    if (process.launcher) {
        process.framework = process.launcher->framework;
    }
    const bool says_little = process.choice.by == By::unknown || process.choice.is_convention;
    if (process.launcher && process.framework != Framework::mpirun) {
        process.choice = says_little ? choice_under(*process.launcher, call) : process.choice;
    } else if (says_little) {
        describe_arguments(call, process);
        describe_model_server(call, process);
    }
    // Nothing shows that it cannot do with CPUs.
    if (!process.needs_gpu && call.visible_gpus.value_or(1) == 0) {
        process.choice.ordinals.clear();
    }
}

}  // namespace gresly
