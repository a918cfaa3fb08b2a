#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/diagnose/rules/nodes/gpu_facts.hpp"
#include "gresly/diagnose/rules/nodes/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {
namespace {

constexpr Rule type_mismatch_rule{.name = "gpu-type-mismatch", .kind = "gres-conf-invalid"};
constexpr Rule undetected_type_rule{.name = "autodetect-type-mismatch"};
constexpr Rule undeclared_mig_rule{.name = "mig-not-declared", .kind = "gpu-count-mismatch"};
constexpr Rule wrong_model_rule{.name = "type-names-other-model", .kind = "autodetect-type-mismatch"};

/// The first entry for which GPUs are lacking, or null.
const DeclaredGres* short_entry(const NodeCase& node) {
    const auto* const cause = node.registration.find<node_reason::GpusWithoutFile>();
    return cause == nullptr ? nullptr : &node.entry(cause->entry);
}

/// The product name of the GPU behind a line's first file. Empty if unknown.
std::string product_on(const NodeCase& node, const GresLine& line) {
    const std::vector<Gpu>& gpus = *node.setup.machine->gpus;
    const std::vector<std::string> files = devices_on(line);
    const bool are_alike = std::ranges::all_of(gpus, [&](const Gpu& gpu) { return gpu.name == gpus.front().name; });
    const auto gpu = std::ranges::find_if(
        gpus, [&](const Gpu& each) { return are_alike || (!files.empty() && device_file_of(each) == files.front()); });
    return gpu == gpus.end() ? "" : gpu->name;
}

std::string detected_names(const NodeCase& node) {
    GpuTally tally;
    for (const NodeDevice& device : node.registration.detected) {
        add_to(tally, device.type);
    }
    std::vector<std::string> names;
    std::ranges::transform(tally, std::back_inserter(names), &GpuTally::value_type::first);
    return listed(names);
}

Fix declare_what_is_detected(const NodeCase& node, bool is_safe) {
    const GpuTally tally = detected_gpus(node);
    return {"write Gres=" + as_gres(tally), is_safe, redeclare_gpus(node, tally)};
}

/// Gives each line the declared type that fits the GPU behind it.
std::optional<Fix> retype_lines(const NodeCase& node) {
    Fix fix{"give each line the Type of its own GPUs", true};
    for (const GresLine* const line : node.lines_of("gpu")) {
        const std::string product = product_on(node, *line);
        if (!line->type || !name_other_models(line->type->value, product)) {
            continue;
        }
        const std::vector<const DeclaredGres*> entries = node.entries_of("gpu");
        const auto fitting = std::ranges::find(entries, model_in(product),
                                               [](const DeclaredGres* entry) { return model_in(entry->type); });
        if (fitting == entries.end()) {
            return std::nullopt;
        }
        fix.edits.push_back({line->type->at, (*fitting)->type});
    }
    return fix.edits.empty() ? std::nullopt : std::optional(fix);
}

}  // namespace

NodeFinding find_type_mismatch(const NodeCase& node) {
    const DeclaredGres* const entry = short_entry(node);
    if (entry == nullptr || entry->type.empty()) {
        return std::nullopt;
    }
    std::vector<const GresLine*> strangers = node.lines_of("gpu");
    const std::vector<const DeclaredGres*> entries = node.entries_of("gpu");
    std::erase_if(strangers, [&](const GresLine* line) {
        const auto declares_it = [&](const DeclaredGres* each) {
            return line->type && each->type == line->type->value;
        };
        return devices_on(*line).empty() || std::ranges::any_of(entries, declares_it);
    });
    const auto is_detected = [&](const NodeDevice& device) { return contains_ignoring_case(device.type, entry->type); };
    if (strangers.empty() ||
        (!node.registration.detected.empty() && std::ranges::none_of(node.registration.detected, is_detected))) {
        return std::nullopt;
    }
    const GresLine& line = *strangers.front();
    const Label in_gres_conf =
        line.type ? Label{line.type->at, "the type in gres.conf"} : Label{line.at, "no Type in gres.conf"};
    const Label in_slurm_conf{entry->type_at, "the type in slurm.conf"};
    const std::string product = product_on(node, line);
    const bool slurm_conf_is_wrong =
        line.type && name_other_models(entry->type, product) && !name_other_models(line.type->value, product);
    Finding finding = node.failure(type_mismatch_rule,
                                   fmt::format("slurm.conf declares type {}, and gres.conf gives {}", entry->type,
                                               line.type ? line.type->value : "none"),
                                   slurm_conf_is_wrong ? std::vector{in_slurm_conf, in_gres_conf}
                                                       : std::vector{in_gres_conf, in_slurm_conf});
    if (slurm_conf_is_wrong) {
        finding.fix = Fix{fmt::format("write {} in slurm.conf, since the GPU is {}", line.type->value, product),
                          true,
                          {{entry->type_at, line.type->value}}};
        return finding;
    }
    // Jobs already ask for the type in slurm.conf.
    const bool is_borne_out = !model_in(product).empty() && model_in(product) == model_in(entry->type);
    const bool is_respelt = !line.type || equal_ignoring_case(line.type->value, entry->type);
    finding.fix = Fix{fmt::format("write Type={} in gres.conf", entry->type),
                      is_borne_out || (is_respelt && entries.size() == 1)};
    for (const GresLine* const each : strangers) {
        if (!each->type && !line.type) {
            finding.fix->edits.push_back({each->at.after(), " Type=" + entry->type});
        } else if (each->type && line.type && each->type->value == line.type->value) {
            finding.fix->edits.push_back({each->type->at, entry->type});
        }
    }
    return finding;
}

NodeFinding find_undetected_type(const NodeCase& node) {
    const DeclaredGres* const entry = short_entry(node);
    const std::vector<NodeDevice>& detected = node.registration.detected;
    const auto matches = [&](const NodeDevice& device) { return contains_ignoring_case(device.type, entry->type); };
    if (entry == nullptr || node.registration.find<node_reason::DetectedIgnored>() == nullptr ||
        std::ranges::any_of(detected, matches)) {
        return std::nullopt;
    }
    Finding finding =
        node.failure(undetected_type_rule, fmt::format("type {} is not part of any detected GPU's name", entry->type),
                     {{entry->type_at, "detected: " + detected_names(node)}, hardware_label(*node.setup.machine)});
    finding.predicts.push_back(SymptomKind::detection_mismatch);
    const bool is_same_model = std::ranges::none_of(detected, [&](const NodeDevice& device) {
        return device.is_mig || name_other_models(entry->type, device.type);
    });
    finding.fix = declare_what_is_detected(node, is_same_model && std::ssize(detected) == node.declared_gpus());
    finding.notes = {"jobs that ask for the old type must change with it"};
    return finding;
}

NodeFinding find_undeclared_mig(const NodeCase& node) {
    const std::vector<NodeDevice>& detected = node.registration.detected;
    const std::vector<const DeclaredGres*> entries = node.entries_of("gpu");
    const bool names_a_profile =
        std::ranges::any_of(entries, [](const DeclaredGres* entry) { return contains(entry->type, "g."); });
    const auto instances = std::ranges::count_if(detected, &NodeDevice::is_mig);
    if (entries.empty() || names_a_profile || instances == 0 || std::ssize(detected) <= node.declared_gpus()) {
        return std::nullopt;
    }
    Finding finding = node.failure(
        undeclared_mig_rule,
        fmt::format("Gres= counts whole GPUs, and MIG splits them into {}", counted(instances, "instance")),
        {node.declaration(), hardware_label(*node.setup.machine)},
        fmt::format("jobs on {} get an instance in place of a GPU, and the other instances are never used",
                    node.nodes));
    finding.severity = Severity::error;
    finding.predicts.push_back(SymptomKind::wrong_gpu_model);
    finding.fix = declare_what_is_detected(node, false);
    return finding;
}

NodeFinding find_wrong_model(const NodeCase& node) {
    for (const NodeDevice& device : node.gpus()) {
        const Gpu* const gpu = physical_gpu(node, device);
        if (gpu == nullptr || gpu->name_is_cut || !device.entry ||
            !name_other_models(node.entry(*device.entry).type, gpu->name)) {
            continue;
        }
        const DeclaredGres& entry = node.entry(*device.entry);
        const GresLine* const line = device.line && node.line(*device.line).type ? &node.line(*device.line) : nullptr;
        Finding finding = make_finding(
            wrong_model_rule, Severity::error,
            fmt::format("a job that asks for {} on {} is given {}", entry.type, node.nodes, gpu->name),
            {{line == nullptr ? Span() : line->type->at, fmt::format("{} is {}", device.files.front(), gpu->name)},
             {entry.type_at, line == nullptr ? "matches because it is part of the detected name" : "declared here"},
             {gpu->at, "the GPU"}});
        finding.predicts = {SymptomKind::wrong_gpu_model};
        const std::string model = model_in(gpu->name);
        finding.fix = retype_lines(node).value_or(Fix{fmt::format("call the type {}", model)});
        if (line == nullptr) {
            finding.fix->edits = {{entry.type_at, model}};
        }
        const auto has_that_model = [&](const Gpu& each) { return model_in(each.name) == model_in(entry.type); };
        if (!gpu->minor && line != nullptr && std::ranges::any_of(*node.setup.machine->gpus, has_that_model)) {
            finding.severity = node.saw(SymptomKind::wrong_gpu_model) ? Severity::error : Severity::warning;
            finding.certainty = Certainty::likely;
            finding.notes = {"this takes GPU N to be /dev/nvidiaN; nvidia-smi -q | grep Minor would settle it"};
        }
        return finding;
    }
    return std::nullopt;
}

}  // namespace gresly
