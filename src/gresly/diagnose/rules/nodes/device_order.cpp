#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/nodes/gpu_facts.hpp"
#include "gresly/diagnose/rules/nodes/rules.hpp"
#include "gresly/evidence/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace gresly {
namespace {

/// Files that lie beside the GPUs' own, and that a wildcard or a slip picks up.
bool is_no_gpu(std::string_view path) {
    const bool is_nvidia_control = path.starts_with("/dev/nvidia") && !path.starts_with("/dev/nvidia-caps/") &&
                                   !parse_integer(without_prefix(path, "/dev/nvidia"));
    const bool is_no_device = path == "/dev" || (path.starts_with('/') && !path.starts_with("/dev/"));
    return is_nvidia_control || is_no_device || path == "/dev/kfd" || path == "/dev/null" || path == "/dev/zero" ||
           path.starts_with("/dev/tty");
}

/// The driver's number for a device: its place in PCI order, or else the number of its file.
std::optional<int> driver_index(const NodeCase& node, const NodeDevice& device) {
    if (node.setup.machine->gpus.is_known()) {
        return device.is_mig ? std::nullopt : device.gpu;
    }
    return device.files.size() == 1 ? parse_integer(without_prefix(device.files.front(), "/dev/nvidia")) : std::nullopt;
}

/// A job is given one GPU and told the number of another.
struct Misdirection {
    const NodeDevice* given = nullptr;
    /// Null if Slurm does not schedule the GPU with that number.
    const NodeDevice* named = nullptr;

    [[nodiscard]] bool changes_cores() const { return named != nullptr && named->cores != given->cores; }
    [[nodiscard]] bool changes_type() const { return named != nullptr && named->type != given->type; }
};

std::optional<Misdirection> find_misdirection(const NodeCase& node) {
    std::map<int, const NodeDevice*> by_index;
    for (const NodeDevice& device : node.gpus()) {
        const std::optional<int> index = driver_index(node, device);
        if (!index) {
            return std::nullopt;
        }
        by_index[*index] = &device;
    }
    std::optional<Misdirection> found;
    for (const NodeDevice& device : node.gpus()) {
        const std::optional<int> told = parse_integer(device.visible_as);
        if (!told || told == driver_index(node, device)) {
            continue;
        }
        const Misdirection misdirection{&device, by_index.contains(*told) ? by_index[*told] : nullptr};
        if (misdirection.named == nullptr || misdirection.changes_type()) {
            return misdirection;
        }
        if (!found || (misdirection.changes_cores() && !found->changes_cores())) {
            found = misdirection;
        }
    }
    return found;
}

/// The declared types in the order in which the driver numbers their GPUs.
GpuTally in_driver_order(const NodeCase& node) {
    std::map<int, std::string_view> types;
    for (const NodeDevice& device : node.gpus()) {
        types[*driver_index(node, device)] = device.type;
    }
    GpuTally tally;
    for (const auto& [index, type] : types) {
        add_to(tally, type);
    }
    return tally;
}

Severity severity_of(const NodeCase& node, const Misdirection& misdirection, bool is_unconfined) {
    const Gpu* const gpu = physical_gpu(node, *misdirection.given);
    const bool is_grave = misdirection.named == nullptr || misdirection.changes_type();
    if (node.saw(SymptomKind::wrong_gpu_model) || (is_grave && is_unconfined && gpu != nullptr)) {
        return Severity::error;
    }
    // Like GPUs that only swap numbers harm no job, unless it is then far from its cores. Without the hardware, files
    // with gaps may well be all that the node has.
    const bool does_harm = misdirection.changes_type() || (gpu != nullptr && misdirection.changes_cores());
    return is_unconfined && does_harm ? Severity::warning : Severity::note;
}

}  // namespace

NodeFinding find_foreign_device(const NodeCase& node) {
    for (const NodeDevice& device : node.gpus()) {
        if (device.files.size() != 1 || !device.line) {
            continue;
        }
        const std::string& path = device.files.front();
        const Fact<std::vector<std::string>>& others = node.setup.machine->other_devices;
        const bool is_other_device = !device.gpu && !path.starts_with("/dev/dri/") &&
                                     std::ranges::count(others.or_empty(), path) > 0 &&
                                     !node.setup.machine->gpus.or_empty().empty();
        if (!is_no_gpu(path) && !is_other_device) {
            continue;
        }
        const GresLine& line = node.line(*device.line);
        // Test clusters without GPUs stand /dev/null and terminals in for them on purpose.
        const bool is_stand_in =
            !path.starts_with("/dev/nvidia") && path != "/dev/kfd" && node.setup.machine->gpus.or_empty().empty();
        Finding finding =
            make_finding(RuleId::file_is_no_gpu, is_stand_in ? Severity::note : Severity::error,
                         fmt::format("{} is not a GPU, and Slurm hands it to jobs on {} as one", path, node.nodes),
                         {{line.file ? line.file->at : line.at, "names " + path}, hardware_label(*node.setup.machine)});
        finding.predicts = {SymptomKind::no_gpu_visible};
        finding.fix = Fix{"list only the GPUs' own files, such as /dev/nvidia0 or /dev/dri/renderD128"};
        return finding;
    }
    return std::nullopt;
}

NodeFinding find_wrong_order(const NodeCase& node) {
    const std::optional<bool> is_confined =
        node.context.cluster.config.constrains_devices(node.names.empty() ? "" : node.names.front());
    const std::optional<Misdirection> found = is_confined.value_or(false) ? std::nullopt : find_misdirection(node);
    if (!found) {
        return std::nullopt;
    }
    const NodeDevice& given = *found->given;
    const std::string other =
        found->named == nullptr ? "a GPU that Slurm does not schedule, or none" : found->named->files.front();
    const GresLine* const line = given.line ? &node.line(*given.line) : nullptr;
    std::vector<Label> labels{
        {line == nullptr ? Span() : line->at,
         fmt::format("the driver calls {} GPU {}", given.files.front(), *driver_index(node, given))},
        node.declaration()};
    if (found->changes_type()) {
        labels.back().text = "Slurm numbers the GPUs in this order";
        std::swap(labels.front(), labels.back());
    }
    Finding finding =
        make_finding(RuleId::device_order_mismatch, severity_of(node, *found, is_confined.has_value()),
                     fmt::format("a job on {} that is given {}{} is told GPU {}, which is {}{}", node.nodes,
                                 given.files.front(), found->changes_type() ? " (" + given.type + ")" : "",
                                 given.visible_as, other, found->changes_type() ? " (" + found->named->type + ")" : ""),
                     std::move(labels));
    const Gpu* const gpu = physical_gpu(node, given);
    if (!is_confined) {
        finding.assume("jobs are not confined to their GPUs");
    }
    if (gpu == nullptr || !gpu->minor) {
        finding.assume(std::string(minors_are_assumed));
    }
    if (is_problem(finding)) {
        finding.predicts = {SymptomKind::wrong_gpu_model, SymptomKind::no_gpu_visible, SymptomKind::device_busy};
    }
    constexpr std::string_view confine =
        "confine jobs to their GPUs, with TaskPlugin=task/cgroup and ConstrainDevices=yes";
    finding.fix = Fix{std::string(confine)};
    if (found->changes_type()) {
        const GpuTally tally = in_driver_order(node);
        finding.fix = Fix{fmt::format("write Gres={}, or {}", as_gres(tally), confine), finding.is_proven(),
                          redeclare_gpus(node, tally)};
    }
    return finding;
}

}  // namespace gresly
