#pragma once

#include "gresly/diagnose/finding.hpp"
#include <set>
#include <span>

namespace gresly {

/// Adds to `explains` the symptoms that the finding predicts, on its own nodes or on unknown ones, and of its own try
/// or of an unknown one.
void link_symptoms(Finding& finding, std::span<const Symptom> symptoms);

/// Which lines some findings account for.
class ExplainedLines {
public:
    ExplainedLines(std::span<const Finding> findings, const SourceSet& sources);

    [[nodiscard]] bool holds(Span span) const;

private:
    const SourceSet* sources_;
    std::set<Span> lines_;
};

/// The symptoms, harmless ones aside, that no finding accounts for.
std::vector<Symptom> open_symptoms(std::span<const Finding> findings, std::span<const Symptom> symptoms,
                                   const SourceSet& sources);

}  // namespace gresly
