#include "gresly/base/text.hpp"
#include "gresly/diagnose/hypotheses/hypothesis.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {

namespace {

Document stand_in_file(const Context& context, const Symptom& symptom, DocumentKind kind, std::string_view text) {
    return {.source = stand_in_text(context, symptom.at, text),
            .kind = kind,
            .name = std::string(name_of(kind)),
            .extent = Extent::excerpt,
            .pasted = true};
}

std::string node_behind(const Context& context, const Symptom& symptom) {
    if (!symptom.nodes.empty() || !symptom.host.empty()) {
        return symptom.nodes.empty() ? symptom.host : symptom.nodes.front();
    }
    const std::vector<SameNodes>& nodes = context.cluster.nodes;
    return nodes.empty() || nodes.front().names.empty() ? std::string(unnamed_node) : nodes.front().names.front();
}

bool has_known_line(const Context& context, const Symptom& symptom, const std::string& node) {
    const bool is_named = !symptom.nodes.empty() || !symptom.host.empty();
    return std::ranges::any_of(context.cluster.nodes, [&](const SameNodes& nodes) {
        return nodes.setup.definition != nullptr &&
               (is_named ? std::ranges::count(nodes.names, node) > 0 : nodes.setup.definition->count_of("gpu") > 0);
    });
}

/// A node whose declared GPUs are not found says so too.
bool misses_declared_gpus(const Context& context) {
    using enum SymptomKind;
    return std::ranges::any_of(context.evidence.symptoms, [](const Symptom& each) {
        return each.kind == gres_count_low || each.kind == gres_without_file || each.kind == detection_mismatch;
    });
}

/// The Gres= that the message implies: empty for none, and nothing if it implies no one value.
std::optional<std::string> declaration_behind(const Context& context, const Symptom& symptom) {
    const MergeReport& merge = symptom.fields.merge;
    switch (symptom.kind) {
    case SymptomKind::gres_count_low: return fmt::format("gpu:{}", symptom.fields.wanted.value_or(1));
    case SymptomKind::gres_without_file: return "gpu:1";
    case SymptomKind::detected_gpus_ignored:
        if (merge.discarded_types.size() == 1 && merge.discarded_types.front() != "(null)") {
            return fmt::format("gpu:{}:1", merge.discarded_types.front());
        }
        if (!merge.ignores_first_device && !merge.ignored_types.empty() &&
            context.document_of(symptom.at)->extent != Extent::excerpt) {
            return std::nullopt;
        }
        break;
    case SymptomKind::gres_extra_ignored: {
        // slurmd counts, for each line of gres.conf, the GPUs that slurm.conf has no room for.
        const std::vector<GresLine>& lines = context.cluster.config.on_host(symptom.host).gres->lines;
        if (lines.empty() || !lines.front().file || symptom.occurrences < std::ssize(lines) ||
            parse_integer(symptom.subject) != std::ssize(lines.front().file->value.paths)) {
            return std::nullopt;
        }
        break;
    }
    case SymptomKind::node_without_gres: break;
    default: return std::nullopt;
    }
    return misses_declared_gpus(context) ? std::nullopt : std::optional<std::string>("");
}

}  // namespace

void guess_at_node(const Context& context, const Symptom& symptom, Hypotheses& guesses) {
    const std::string node = node_behind(context, symptom);
    const std::optional<std::string> gres = declaration_behind(context, symptom);
    if (!gres) {
        return;
    }
    Hypothesis guess;
    if (!has_known_line(context, symptom, node) && context.cluster.config.controller.slurm->node(node) == nullptr) {
        guess.assumption = gres->empty()
                               ? "the node's line in slurm.conf, which is not shown, has no Gres="
                               : "the node's line in slurm.conf, which is not shown, declares what the message says";
        guess.documents.push_back(
            stand_in_file(context, symptom, DocumentKind::slurm_conf,
                          fmt::format("NodeName={}{}{}\n", node, gres->empty() ? "" : " Gres=", *gres)));
    }
    const Span told_absent = context.evidence.statements.node_lacks_gres_conf;
    const Span plugins = context.evidence.system.plugins_without_nvml;
    const bool has_gres_conf = context.cluster.config.on_host(node).gres->presence != Presence::unknown;
    if (!gres->empty() && plugins.has_source()) {
        guess.sign = {plugins, "no gpu_nvml.so beside it"};
        guess.documents.push_back(
            {.source = stand_in_text(context, plugins, "slurmd: error: cannot find gpu plugin for gpu/nvml\n"),
             .kind = DocumentKind::daemon_log,
             .host = node});
    } else if (!has_gres_conf && symptom.kind == SymptomKind::detected_gpus_ignored) {
        // slurmd looks for GPUs only where AutoDetect is set.
        guess.documents.push_back(stand_in_file(context, symptom, DocumentKind::gres_conf, "AutoDetect=nvml\n"));
    } else if (!gres->empty() && told_absent.has_source()) {
        guess.assumption = "the node has no gres.conf, as the text says";
        guess.documents.push_back({.source = stand_in_text(context, told_absent, " "),
                                   .kind = DocumentKind::gres_conf,
                                   .name = "gres.conf",
                                   .host = node,
                                   .extent = Extent::absent});
        guess.sign = {told_absent, "a GPU needs a device file, from File= or AutoDetect"};
    }
    if (!guess.documents.empty()) {
        guess.assumption =
            guess.assumption.empty() ? "the files that are not shown are as the log implies" : guess.assumption;
        guesses.push_back(std::move(guess));
    }
}

void guess_at_confinement(const Context& context, const Symptom& symptom, Hypotheses& guesses) {
    const bool is_shown = context.cluster.config.common.cgroup->constrain_devices ||
                          context.cluster.config.common.cgroup->is_complete() ||
                          context.cluster.slurm.settings.find("ConstrainDevices") != nullptr;
    if (symptom.kind != SymptomKind::foreign_gpus_visible || is_shown) {
        return;
    }
    const Statements& told = context.evidence.statements;
    guesses.push_back(
        {.assumption = "jobs are confined to their GPUs",
         .documents = {stand_in_file(context, symptom, DocumentKind::cgroup_conf, "ConstrainDevices=yes\n")}});
    if (!told.other_way_to_gpus.has_source() && !symptom.login.has_source() && !context.evidence.job_was_confined) {
        guesses.push_back(
            {.assumption = "ConstrainDevices is off; scontrol show config | grep -E 'TaskPlugin|ConstrainDevices' "
                           "would confirm it",
             .documents = {stand_in_file(context, symptom, DocumentKind::cgroup_conf, "ConstrainDevices=no\n")}});
    }
}

}  // namespace gresly
