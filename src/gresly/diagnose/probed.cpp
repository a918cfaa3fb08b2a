#include "gresly/diagnose/probed.hpp"

#include "gresly/base/wording.hpp"
#include "gresly/diagnose/rules/programs/examined_script.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace gresly {

std::optional<Finding> fault_of(const ProbedRank& rank) {
    const Indexes allocated = rank.where(&ProbedGpu::allocated);
    const Indexes openable = rank.where(&ProbedGpu::can_open);
    Indexes counted_gpus = rank.counted();
    std::ranges::sort(counted_gpus);
    const auto is = [&](auto test) {
        return [&rank, test](int index) { return test(rank.gpus[static_cast<std::size_t>(index)]); };
    };
    const auto found = [&](Severity severity, const std::string& what, std::string fix) {
        Finding finding{.rule = RuleId::probe_shows_fault,
                        .severity = severity,
                        .message =
                            fmt::format("{} on {} {}", rank.rank ? fmt::format("rank {}", *rank.rank) : "the process",
                                        rank.host, what),
                        .fix = Fix{.summary = std::move(fix)}};
        add_label(finding, rank.at, "measured here");
        return finding;
    };
    Indexes foreign = counted_gpus;
    std::erase_if(foreign, is([](const ProbedGpu& gpu) { return gpu.allocated != false; }));
    if (!foreign.empty()) {
        return found(allocated.empty() ? Severity::warning : Severity::error,
                     fmt::format("can use {}, and its step has {}", gpus_text(foreign), gpus_text(allocated)),
                     allocated.empty()
                         ? "ask for a GPU, as with --gres=gpu:1"
                         : "leave CUDA_VISIBLE_DEVICES as Slurm sets it and export CUDA_DEVICE_ORDER=PCI_BUS_ID; if "
                           "that does not help, run gresly check on the node");
    }
    if (!allocated.empty() &&
        std::ranges::all_of(allocated, is([](const ProbedGpu& gpu) { return gpu.can_open == false; }))) {
        return found(Severity::error, fmt::format("has {} and can open {}", gpus_text(allocated), gpus_text(openable)),
                     "in a container, have the runtime add the GPUs; otherwise run gresly check on the node");
    }
    if (!allocated.empty() && !rank.runtime.empty() && rank.devices == 0) {
        return found(Severity::error, fmt::format("has {}, and its runtime counts none", gpus_text(allocated)),
                     "leave the lists of visible devices as Slurm sets them; if that does not help, run gresly check "
                     "on the node");
    }
    const auto is_far = [&](const ProbedGpu& gpu) {
        return gpu.numa_node && !rank.numa_nodes.empty() && std::ranges::count(rank.numa_nodes, *gpu.numa_node) == 0;
    };
    if (!counted_gpus.empty() && std::ranges::all_of(counted_gpus, is(is_far))) {
        return found(
            Severity::note,
            fmt::format("runs on NUMA node {}, away from {}", format_indexes(rank.numa_nodes), gpus_text(counted_gpus)),
            "if copies to the GPU are slow, try --gres-flags=enforce-binding or --gpu-bind=closest");
    }
    return std::nullopt;
}

}  // namespace gresly
