// A node's Gres= that Slurm reads as something else than was meant.
#include "gresly/base/indexes.hpp"
#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/nodes/gpu_facts.hpp"
#include "gresly/diagnose/rules/nodes/rules.hpp"
#include "gresly/model/slurm_values.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {
namespace {

struct Respelling {
    std::string text;
    bool is_guess = false;
};

bool is_garbled(const DeclaredGres& entry) {
    const auto has_stray_mark = [](std::string_view field) {
        return field.find_first_of("'[;") != std::string_view::npos;
    };
    return entry.malformed || has_stray_mark(entry.name) || has_stray_mark(entry.type) ||
           entry.name.starts_with("gres/") || parse_integer(entry.name);
}

/// "gpu:a100:4" for "gpu:4:a100" and "gres/gpu:a100=4", and "gpu:2080ti:1" for "gpu:2080ti".
Respelling respell_item(std::string_view item) {
    const std::string text = replace_all(without_prefix(item, "gres/"), "=", ":");
    const std::vector<std::string_view> fields = split(text, ':');
    if (fields.size() == 3 && parse_integer(fields[1]) && !parse_gres_count(fields[2])) {
        return {fmt::format("{}:{}:{}", fields[0], fields[2], fields[1])};
    }
    const bool lacks_count =
        fields.size() == 2 && !fields[1].empty() && is_digit(fields[1].front()) && !parse_gres_count(fields[1]);
    return {text + (lacks_count ? ":1" : ""), lacks_count};
}

Respelling respell_list(std::string_view written) {
    const std::string list = replace_all(replace_all(written, "'", ""), ";", ",");
    // "gpu:[0-3]" and "gpu:0,1,2,3" name the devices where Slurm wants their number.
    const std::size_t tail = list.rfind(':') + 1;
    const auto devices = parse_indexes(replace_all(replace_all(list.substr(tail), "[", ""), "]", ""));
    if (tail > 0 && devices && devices->size() > 1) {
        return {fmt::format("{}{}", list.substr(0, tail), devices->size()), true};
    }
    Respelling whole;
    for (const std::string_view item : split_outside_brackets(list, ',')) {
        const Respelling each = respell_item(item);
        whole = {whole.text + (whole.text.empty() ? "" : ",") + each.text, whole.is_guess || each.is_guess};
    }
    return whole;
}

Finding explain_misread(const NodeCase& node, const DeclaredGres& entry, std::string_view cause) {
    Finding finding =
        node.failure(RuleId::node_gres_invalid, cause, {{entry.at, "misread by Slurm"}},
                     fmt::format("{} {} other resources than were meant", node.nodes, node.verb("gets", "get")));
    finding.severity = Severity::error;
    finding.predicts.insert(finding.predicts.end(),
                            {SymptomKind::gres_count_low, SymptomKind::registration_refused, SymptomKind::invalid_gres,
                             SymptomKind::node_without_gres, SymptomKind::configuration_unavailable});
    return finding;
}

/// "Gres=a100:4", where gres.conf or the hardware shows that a100 is the GPUs' type.
NodeFinding find_type_for_resource(const NodeCase& node) {
    const auto* const cause = node.registration.find<node_reason::EntryNotInGresTypes>();
    if (cause == nullptr || !node.entries_of("gpu").empty()) {
        return std::nullopt;
    }
    const DeclaredGres& entry = node.entry(cause->entry);
    const bool is_listed_type = std::ranges::any_of(
        node.lines_of("gpu"), [&](const GresLine* line) { return line->type && line->type->value == entry.name; });
    const bool is_present_model = std::ranges::any_of(node.setup.machine->gpus.or_empty(), [&](const Gpu& gpu) {
        return !model_in(gpu.name).empty() && model_in(gpu.name) == model_in(entry.name);
    });
    if (!entry.type.empty() || !(is_listed_type || is_present_model)) {
        return std::nullopt;
    }
    Finding finding =
        explain_misread(node, entry, fmt::format("{} is a type of GPU, and stands where gpu belongs", entry.name));
    finding.kind = RuleId::node_gres_undeclared;
    finding.fix = Fix{fmt::format("write gpu:{}", node.text(entry.at)), true, {{entry.at.before(), "gpu:"}}};
    return finding;
}

}  // namespace

NodeFinding find_malformed_entry(const NodeCase& node) {
    const auto entry = std::ranges::find_if(node.setup.entries(), is_garbled);
    if (entry == node.setup.entries().end()) {
        return find_type_for_resource(node);
    }
    const Span list = node.setup.definition->gres->at;
    Finding finding =
        explain_misread(node, *entry, fmt::format("Gres={:.80} is not a list of name[:type]:count", node.text(list)));
    if (const Respelling meant = respell_list(node.text(list)); meant.text != node.text(list)) {
        finding.fix = Fix{"write Gres=" + meant.text, !meant.is_guess, {{list, meant.text}}};
    }
    return finding;
}

}  // namespace gresly
