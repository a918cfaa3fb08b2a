#include "gresly/diagnose/identity.hpp"

namespace gresly {

Identity identity_of(const Finding& finding, const SourceSet& sources) {
    const Span at = finding.at.empty() ? Span() : sources.original(finding.at.front().at);
    return {at.source, sources.locate(at).line.value_or(0), name_of(finding.rule)};
}

std::set<Identity> problems_among(std::span<const Finding> findings, const SourceSet& sources) {
    std::set<Identity> identities;
    for (const Finding& finding : findings) {
        if (is_problem(finding)) {
            identities.insert(identity_of(finding, sources));
        }
    }
    return identities;
}

}  // namespace gresly
