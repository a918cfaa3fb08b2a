#include "gresly/base/wording.hpp"
#include "gresly/diagnose/context.hpp"

#include <fmt/core.h>

#include <map>

namespace gresly {

void add_notes_on_text(const Context& context, Findings& findings) {
    std::map<std::string_view, Symptom> by_reason;
    for (const Symptom& symptom : context.symptoms) {
        if (symptom.kind == SymptomKind::harmless) {
            const auto [entry, is_new] = by_reason.try_emplace(symptom.why_harmless, symptom);
            entry->second.occurrences += is_new ? 0 : symptom.occurrences;
        }
    }
    for (const auto& [reason, symptom] : by_reason) {
        findings.add({.rule = RuleId::harmless_message,
                      .severity = Severity::note,
                      .message = fmt::format("this message is harmless: {}", reason),
                      .at = {{symptom.at,
                              fmt::format("seen {}",
                                          symptom.occurrences == 1 ? "once" : counted(symptom.occurrences, "time"))}}});
    }
    if (context.evidence.typography.has_source()) {
        findings.add({.rule = RuleId::pasted_typography,
                      .severity = Severity::note,
                      .message = "the paste has long dashes, curly quotes or no-break spaces, which were read as the "
                                 "plain characters that a mail or a forum makes them from",
                      .at = {{context.evidence.typography, "if the real file has this character, that is a fault"}},
                      .then = "to be sure, run gresly check on the file itself"});
    }
}

}  // namespace gresly
