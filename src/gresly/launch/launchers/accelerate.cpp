#include "gresly/launch/launchers/known.hpp"
#include "gresly/launch/options.hpp"

namespace gresly {
namespace {

constexpr std::string_view accelerate_flags =
    "cpu multi-gpu tpu ipex q quiet m module no-python debug same-network enable-cpu-affinity use-deepspeed use-fsdp "
    "use-megatron-lm use-xpu use-cpu use-parallelism-config downcast-bf16 fp16 dynamo-use-fullgraph dynamo-use-dynamic";

std::optional<std::span<const ShellWord>> launch_arguments(const Entry& entry) {
    if (is_among(entry.name, "accelerate-launch accelerate.commands.launch")) {
        return entry.arguments;
    }
    if (entry.name == "accelerate" && !entry.arguments.empty() && entry.arguments[0].value.view() == "launch") {
        return entry.arguments.subspan(1);
    }
    return std::nullopt;
}

/// --num_processes counts those of all machines.
Fact<int> share_of(const Fact<int>& processes, const Fact<int>& machines) {
    if (!processes.has_value() || machines.value_or(0) <= 0) {
        return {};
    }
    const int each = processes.or_zero() / machines.or_zero();
    return processes.is_known() && machines.is_known() ? Fact<int>::known(each, processes.at())
                                                       : Fact<int>::assumed(each, processes.at());
}

Fact<bool> heeds_machine_rank(const ProgramOptions& options, const Fact<std::string>& saved) {
    if (const auto* backend = options.find("rdzv-backend")) {
        return backend->value.is_known() ? Fact<bool>::known(backend->value.view() == "static", backend->at)
                                         : Fact<bool>();
    }
    if (!options.is_complete() || !saved.has_value()) {
        return {};
    }
    return Fact<bool>::known(saved.or_empty() == "static", saved.at());
}

}  // namespace

std::optional<ChildCommand> accelerate_command(const Invocation& call) {
    const auto arguments = launch_arguments(call.entry);
    if (!arguments) {
        return std::nullopt;
    }
    const ProgramOptions options = ProgramOptions::with_flags(*arguments, accelerate_flags);
    const auto* file = options.find("config-file config");
    // Without a file it reads one in the user's home, which is taken to be missing.
    const AccelerateSettings defaults{.machines = call.job_nodes == 1 ? Fact<int>::known(1, {}) : Fact<int>::assumed(1),
                                      .machine_rank = Fact<int>::assumed(0),
                                      .backend = Fact<std::string>::assumed("static")};
    const AccelerateSettings saved = call.accelerate_settings(file == nullptr ? "" : file->value.view())
                                         .value_or(file == nullptr ? defaults : AccelerateSettings{});
    Launcher launcher{.framework = Framework::accelerate,
                      .name = "accelerate",
                      .at = call.entry.at,
                      .nodes = or_else(options.number("num-machines"), saved.machines),
                      .node_rank = or_else(options.rank("machine-rank"), saved.machine_rank),
                      .heeds_node_rank = heeds_machine_rank(options, saved.backend)};
    launcher.workers = share_of(or_else(options.number("num-processes"), saved.processes), launcher.nodes);
    if (options.find("cpu use-cpu") != nullptr) {
        launcher.workers = {};
    }
    const auto* remote = options.find("deepspeed-multinode-launcher");
    if (remote != nullptr ? !is_among(remote->value.view(), "standard nossh") : saved.reaches_other_nodes) {
        launcher.nodes = Fact<int>::absent(call.entry.at);
    }
    ChildCommand result{
        .command = options.operands(),
        .launcher = std::move(launcher),
        .unchecked = options.other_than(
            "config-file config cpu use-cpu num-machines num-processes machine-rank gpu-ids rdzv-backend "
            "deepspeed-multinode-launcher",
            "q quiet m module no-python debug multi-gpu mixed-precision fp16 downcast-bf16 num-cpu-threads-per-process "
            "enable-cpu-affinity same-network main-process-ip main-process-port t tee log-dir role rdzv-conf "
            "max-restarts "
            "monitor-interval use-fsdp use-megatron-lm deepspeed-config-file dynamo-* fsdp-* megatron-* fp8-* zero-* "
            "zero3-* offload-* gradient-*")};
    if (const auto* ids = options.find("gpu-ids"); ids != nullptr && ids->value.view() != "all") {
        result.variables.push_back({"CUDA_VISIBLE_DEVICES", ids->value, ids->at});
    }
    return result;
}

}  // namespace gresly
