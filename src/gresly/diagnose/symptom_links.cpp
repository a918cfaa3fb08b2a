#include "gresly/diagnose/symptom_links.hpp"

#include "gresly/read/logs/messages.hpp"

#include <algorithm>
#include <unordered_set>

namespace gresly {

void link_symptoms(Finding& finding, std::span<const Symptom> symptoms) {
    std::unordered_set<std::string_view> nodes;
    std::set<Span> linked(finding.explains.begin(), finding.explains.end());
    for (const Symptom& symptom : symptoms) {
        if (std::ranges::find(finding.predicts, symptom.kind) == finding.predicts.end()) {
            continue;
        }
        if (nodes.empty()) {
            nodes.insert(finding.nodes.begin(), finding.nodes.end());
        }
        const auto is_own = [&](const std::string& node) { return nodes.contains(node); };
        const bool concerns_it = nodes.empty() || symptom.nodes.empty() || std::ranges::any_of(symptom.nodes, is_own);
        if (concerns_it && linked.insert(symptom.at).second) {
            finding.explains.push_back(symptom.at);
        }
    }
}

ExplainedLines::ExplainedLines(std::span<const Finding> findings, const SourceSet& sources) : sources_(&sources) {
    for (const Finding& finding : findings) {
        for (const Span span : finding.explains) {
            lines_.insert(sources.original(sources.line_of(span)));
        }
    }
}

bool ExplainedLines::holds(Span span) const {
    return lines_.contains(sources_->original(sources_->line_of(span)));
}

std::vector<Unexplained> find_unexplained(std::span<const Finding> findings, std::span<const Symptom> symptoms,
                                          const SourceSet& sources) {
    const ExplainedLines explained(findings, sources);
    std::vector<Unexplained> unexplained;
    for (const Symptom& symptom : symptoms) {
        if (symptom.kind != SymptomKind::harmless && !explained.holds(symptom.at)) {
            unexplained.push_back({symptom.at, advice_for(symptom, sources.text(sources.line_of(symptom.at)))});
        }
    }
    return unexplained;
}

}  // namespace gresly
