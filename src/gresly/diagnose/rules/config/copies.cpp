#include "gresly/diagnose/rules/config/copies.hpp"

#include "gresly/base/text.hpp"
#include "gresly/evidence/cluster.hpp"
#include "gresly/model/node_behaviours.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {

void spread_to_copies(Finding& finding, const ConfigEvidence& config, std::string_view host) {
    for (Label& label : finding.at) {
        label.at = config.in_copy_of(host, label.at);
    }
    if (!finding.fix) {
        return;
    }
    std::vector<Edit> repeated;
    for (const Edit& edit : finding.fix->edits) {
        if (const auto twins = config.twins.find(edit.at.source); twins != config.twins.end()) {
            for (const auto& [holder, source] : twins->second) {
                repeated.push_back({{source, edit.at.begin, edit.at.end}, edit.text});
            }
        }
    }
    finding.fix->edits.insert(finding.fix->edits.end(), repeated.begin(), repeated.end());
}

bool ignores_own_copy(const ClusterEvidence& cluster, const std::string& host) {
    const Machine* const machine = cluster.hardware.find(host);
    return machine != nullptr && !machine->is_client && machine->configless.value_or(false);
}

bool is_doubtful_stand_in(const Context& context, const ConfigFile& file) {
    const ConfigEvidence& config = context.cluster.config;
    const Document* const copy = file.is_seen() && context.symptoms.empty() ? context.document_of(file.at) : nullptr;
    if (copy == nullptr || copy->host.empty() || config.twins.contains(file.at.source)) {
        return false;
    }
    const SlurmConf& conf = *config.controller.slurm;
    return conf.is_complete() && copy->host != config.controller_host && conf.node(copy->host) == nullptr &&
           std::ranges::none_of(
               conf.nodes, [&](const NodeLine& line) { return std::ranges::count(line.hostnames, copy->host) > 0; });
}

void doubt(Finding& finding) {
    finding.severity = std::max(finding.severity, Severity::warning);
    finding.assume("the nodes have the same file as that host");
    if (finding.fix) {
        finding.fix->safe = false;
    }
}

std::string file_name_at(const Context& context, Span span) {
    const Document* const document = context.document_of(span);
    return document == nullptr || document->name.empty() ? "the file" : std::string(base_name(document->name));
}

bool is_safe_to_detect(Release release) {
    return !release.has(behaviour::missing_detector_stops_slurmd);
}

std::optional<std::string_view> value_on_line(std::string_view line, std::string_view key) {
    for (const std::string_view word : split_words(line.substr(0, line.find('#')))) {
        if (starts_with_ignoring_case(word, key) && word.substr(key.size()).starts_with('=')) {
            const std::string_view value = without_prefix(word.substr(key.size() + 1), "\"");
            return value.substr(0, value.find('"'));
        }
    }
    return std::nullopt;
}

Span place_for_setting(const SlurmConf& conf) {
    const auto is_in_main_file = [&](const auto& item) { return item.at.source == conf.at.source; };
    if (const auto line = std::ranges::find_if(conf.nodes, is_in_main_file); line != conf.nodes.end()) {
        return line->at;
    }
    const auto last = std::find_if(conf.settings.rbegin(), conf.settings.rend(), is_in_main_file);
    return last == conf.settings.rend() ? conf.at : last->at;
}

Edit add_setting(const Context& context, const SlurmConf& conf, std::string_view setting) {
    return add_line_before(context.sources, place_for_setting(conf), setting);
}

Edit remove_setting(const SourceSet& sources, Span setting) {
    const std::string_view line = sources.text(sources.line_of(setting));
    const bool is_alone = trim(line.substr(0, line.find('#'))) == sources.text(setting);
    return is_alone ? remove_lines(sources, setting) : remove_word(sources, setting);
}

Edit add_gres_type(const Context& context, const SlurmConf& conf, std::string_view resource) {
    if (!conf.gres_types) {
        return add_setting(context, conf, fmt::format("GresTypes={}", resource));
    }
    return {conf.gres_types->at.after(), fmt::format("{}{}", conf.gres_types->value.empty() ? "" : ",", resource)};
}

bool is_unabridged(const Context& context, const SlurmConf& conf) {
    const Document* const document = context.document_of(conf.at);
    return conf.presence == Presence::whole && document != nullptr && !document->pasted &&
           conf.find("ClusterName") != nullptr;
}

}  // namespace gresly
