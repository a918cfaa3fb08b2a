#include "gresly/base/text.hpp"
#include "gresly/launch/launchers/known.hpp"
#include "gresly/launch/options.hpp"
#include "gresly/launch/programs.hpp"

#include <algorithm>

namespace gresly {
namespace {

/// The command after the image, and the variables given with `env_options`.
ChildCommand into_image(const Invocation& call, const ProgramOptions& options, std::string_view env_options) {
    const std::span<const ShellWord> operands = options.operands();
    // An unknown word may have been the image.
    const bool starts_with_image =
        !operands.empty() &&
        (options.is_complete() || !is_among(base_name(operands[0].value.view()),
                                            "bash sh python python3 torchrun accelerate deepspeed nvidia-smi"));
    ChildCommand result{.command = operands.subspan(starts_with_image ? 1 : 0)};
    for (const ProgramOptions::Given& option : options.all()) {
        const std::string name(option.value.view());
        std::optional<VariableSetting> setting = setting_in(option.value, option.at);
        // A bare name passes the variable on.
        setting = setting || !call.variable(name) ? setting : VariableSetting{name, call.variable(name)};
        if (setting && is_among(option.name, env_options)) {
            result.variables.push_back(std::move(*setting));
        }
    }
    return result;
}

/// Apptainer sets NAME inside to the value of APPTAINERENV_NAME, even with --cleanenv, and --env beats that.
void add_prefixed_variables(const Invocation& call, std::vector<VariableSetting>& variables) {
    for (const std::string_view name : split_words(
             "CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES LOCAL_RANK RANK WORLD_SIZE MASTER_ADDR")) {
        for (const std::string_view prefix : {"APPTAINERENV_", "SINGULARITYENV_"}) {
            if (const std::optional<ShellText> value = call.variable(std::string(prefix) + std::string(name))) {
                variables.insert(variables.begin(), {std::string(name), value, value->span()});
            }
        }
    }
}

/// Whether an image sets NVIDIA_VISIBLE_DEVICES, as far as its name tells.
Fact<bool> asks_for_driver(const Located<std::string>& image) {
    const std::string name = to_lower(image.value);
    if (contains(name, "nvcr") || contains(name, "nvidia") || contains(name, "cuda")) {
        return Fact<bool>::assumed(true, image.at);
    }
    const std::string_view last = std::string_view(name).substr(name.find_last_of("/#") + 1);
    const bool is_plain =
        is_among(last.substr(0, last.find_first_of(":+@.")),
                 "ubuntu debian centos rockylinux almalinux fedora alpine python miniconda3 miniforge3");
    return is_plain ? Fact<bool>::assumed(false, image.at) : Fact<bool>();
}

/// Docker and Podman choose from all GPUs of the node, whatever the job holds.
void read_gpu_selection(const Invocation& call, const ProgramOptions& options, Container& container) {
    bool names_some = false;
    for (const ProgramOptions::Given& option : options.all()) {
        const std::string_view value = option.value.view();
        const bool lists_devices = option.name == "gpus" ||
                                   (option.name == "device" && value.starts_with("nvidia.com/gpu=")) ||
                                   value.starts_with("NVIDIA_VISIBLE_DEVICES=");

        names_some = names_some || lists_devices;
        if (lists_devices && (value == "all" || value.ends_with("=all"))) {
            container.takes_every_gpu = option.at;
        } else if (lists_devices && std::ranges::any_of(option.value.expansions(), [&](Span at) {
                       return contains(call.sources->text(at), "CUDA_VISIBLE_DEVICES");
                   })) {
            container.takes_numbered_gpus = option.at;
        }
    }
    const ProgramOptions::Given* runtime = options.find("runtime");
    if (!names_some &&
        (call.entry.name == "nvidia-docker" || (runtime != nullptr && runtime->value.view() == "nvidia"))) {
        container.takes_every_gpu = runtime != nullptr ? runtime->at : call.entry.at;
    }
}

}  // namespace

std::optional<ChildCommand> other_runtime_command(const Invocation& call) {
    std::span<const ShellWord> words = call.entry.arguments;
    const std::string_view first = words.empty() ? "" : words[0].value.view();
    const bool has_subcommand =
        (call.entry.name == "enroot" && first == "start") || (call.entry.name == "udocker" && first == "run");
    if (!has_subcommand && call.entry.name != "ch-run") {
        return std::nullopt;
    }
    const ProgramOptions options =
        ProgramOptions::with_values(words.subspan(has_subcommand ? 1 : 0), "e env m mount c conf rc b bind v volume");
    ChildCommand result = into_image(call, options, "e env");
    result.command = result.command.subspan(!result.command.empty() && result.command[0].value.view() == "--" ? 1 : 0);
    result.unchecked = options.other_than("e env", "m mount b bind v volume r root w rw write rm");
    // The image or the site decides whether it has the driver.
    result.container = Container{.runtime = Container::Runtime::other, .at = call.entry.at};
    return result;
}

std::optional<ChildCommand> apptainer_command(const Invocation& call) {
    if (!is_among(call.entry.name, "apptainer singularity")) {
        return std::nullopt;
    }
    const std::span<const ShellWord> words = ProgramOptions::with_values(call.entry.arguments, "c config").operands();
    if (words.empty() || !is_among(words[0].value.view(), "exec run shell")) {
        return std::nullopt;
    }
    const ProgramOptions options = ProgramOptions::with_values(
        words.subspan(1), "B bind H home o overlay S scratch W workdir app cwd pwd env env-file mount no-mount "
                          "hostname network network-args dns security fusemount add-caps drop-caps apply-cgroups "
                          "authfile device cdi-dirs "
                          "blkio-weight blkio-weight-device cpu-shares cpus cpuset-cpus cpuset-mems memory "
                          "memory-reservation memory-swap "
                          "pids-limit pem-path netns-path docker-host s shell");
    ChildCommand result = into_image(call, options, "env");
    add_prefixed_variables(call, result.variables);
    result.unchecked = options.other_than(
        "env e cleanenv C containall compat nv nvccli rocm device",
        "B bind H home o overlay S scratch W workdir app cwd pwd mount no-mount no-home hostname network dns fusemount "
        "c contain f fakeroot w writable writable-tmpfs i ipc p pid u userns no-init no-eval "
        "cpus cpuset-* cpu-shares memory memory-* pids-limit s shell no-umask no-privs disable-cache");
    if (const auto* const clears = options.find("e cleanenv C containall compat")) {
        result.clears_environment = clears->at;
    }
    result.container = Container{.runtime = Container::Runtime::apptainer, .at = words[0].at};
    if (const ProgramOptions::Given* flag = options.find("nv nvccli rocm device")) {
        result.container->has_driver = Fact<bool>::known(true, flag->at);
        result.container->is_for_nvidia = options.find("rocm device") == nullptr;
    } else if (call.variable("APPTAINER_NV") || call.variable("SINGULARITY_NV") || call.variable("APPTAINER_ROCM") ||
               call.variable("SINGULARITY_ROCM") ||
               contains(options.operands().empty() ? "" : options.operands()[0].value.view(), "instance://")) {
        result.container->has_driver = Fact<bool>::assumed(true);
    } else if (options.is_complete()) {
        // A site can make --nv the default.
        result.container->has_driver = Fact<bool>::assumed(false, words[0].at);
    }
    return result;
}

std::optional<ChildCommand> docker_command(const Invocation& call) {
    std::span<const ShellWord> words = call.entry.arguments;
    words = words.subspan(!words.empty() && words[0].value.view() == "container" ? 1 : 0);
    if (!is_among(call.entry.name, "docker podman podman-hpc nvidia-docker") || words.empty() ||
        words[0].value.view() != "run") {
        return std::nullopt;
    }
    const ProgramOptions options = ProgramOptions::with_flags(
        words.subspan(1), "rm i t it ti d dit itd interactive tty detach init privileged read-only gpu mpi nccl");
    ChildCommand result = into_image(call, options, "e env");
    result.clears_environment = words[0].at;
    result.unchecked = options.other_than("e env gpus gpu runtime device",
                                          "rm i t it ti d dit itd interactive tty detach init read-only name v volume "
                                          "mount w workdir u user p publish network net ipc shm-size ulimit cap-add "
                                          "group-add security-opt h hostname m memory cpus label pull tmpfs mpi nccl");
    result.container = Container{.runtime = call.entry.name.starts_with("podman") ? Container::Runtime::podman
                                                                                  : Container::Runtime::docker,
                                 .at = words[0].at};
    read_gpu_selection(call, options, *result.container);
    if (const ProgramOptions::Given* option = options.find("gpus gpu runtime device")) {
        result.container->has_driver = Fact<bool>::known(true, option->at);
    } else if (options.is_complete()) {
        result.container->has_driver = Fact<bool>::assumed(call.entry.name == "nvidia-docker", words[0].at);
    }
    return result;
}

Container pyxis_container(const Located<std::string>& image, const Invocation& call,
                          const std::optional<ContainerRecipe>& recipe) {
    Container result{.runtime = Container::Runtime::pyxis, .at = image.at, .has_driver = asks_for_driver(image)};
    if (const std::optional<ShellText> devices = call.variable("NVIDIA_VISIBLE_DEVICES")) {
        result.has_driver = Fact<bool>::known(devices->view() != "void", devices->span());
    } else if (recipe && !result.has_driver.has_value()) {
        result.has_driver =
            recipe->sets_visible_devices ? Fact<bool>::assumed(true, recipe->base.at) : asks_for_driver(recipe->base);
    }
    // Images that are made for GPUs set the capabilities themselves.
    const std::optional<ShellText> capabilities = call.variable("NVIDIA_DRIVER_CAPABILITIES");
    const bool is_plain = recipe ? !recipe->sets_capabilities && !asks_for_driver(recipe->base).value_or(true)
                                 : !asks_for_driver(image).value_or(true);
    if (result.has_driver.or_false() &&
        (capabilities
             ? capabilities->is_known() && !contains(capabilities->view(), "compute") && capabilities->view() != "all"
             : is_plain)) {
        result.has_driver = Fact<bool>::assumed(false, capabilities ? capabilities->span() : result.has_driver.at());
        result.lacks_compute = true;
    }
    return result;
}

}  // namespace gresly
