#include "gresly/diagnose/rules/nodes/gpu_facts.hpp"
#include "gresly/diagnose/rules/nodes/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {
namespace {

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

Finding explain_wrong_model(const NodeCase& node, const NodeDevice& device) {
    const Gpu* const gpu = physical_gpu(node, device);
    const DeclaredGres& entry = node.entry(*device.entry);
    const GresLine* const line = device.line && node.line(*device.line).type ? &node.line(*device.line) : nullptr;
    Finding finding = make_finding(
        RuleId::type_names_other_model, Severity::error,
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
    if (!gpu->minor && line != nullptr && std::ranges::any_of(node.setup.machine->gpus.or_empty(), has_that_model)) {
        finding.severity = node.saw(SymptomKind::wrong_gpu_model) ? Severity::error : Severity::warning;
        finding.assume(std::string(minors_are_assumed));
    }
    return finding;
}

}  // namespace

NodeFinding find_wrong_model(const NodeCase& node) {
    const NodeDevice* earliest = nullptr;
    for (const NodeDevice& device : node.gpus()) {
        const Gpu* const gpu = physical_gpu(node, device);
        if (gpu != nullptr && !gpu->name_is_cut && device.entry &&
            name_other_models(node.entry(*device.entry).type, gpu->name) &&
            (earliest == nullptr || device.line < earliest->line)) {
            earliest = &device;
        }
    }
    return earliest == nullptr ? std::nullopt : NodeFinding(explain_wrong_model(node, *earliest));
}

}  // namespace gresly
