#include "gresly/report/explanations.hpp"

#include "gresly/base/text.hpp"
#include "gresly/catalogue/rules.hpp"
#include "gresly/catalogue/symptoms.hpp"

#include <fmt/core.h>

namespace gresly {
namespace {

std::string rule_entry(const Rule& page, std::string_view indent) {
    return fmt::format("{0}{1}\n{0}    {2}\n", indent, page.name, page.summary());
}

}  // namespace

std::string rule_list_text() {
    std::string text;
    for (const Rule& page : all_rules()) {
        text += rule_entry(page, "");
    }
    return text + "\n'gresly explain RULE' prints a rule's page.\n";
}

std::string symptom_text(const Symptom& symptom) {
    if (symptom.kind == SymptomKind::harmless) {
        return fmt::format("It is harmless: {}\n", symptom.why_harmless);
    }
    const SymptomMeaning meaning = meaning_of(symptom);
    std::string text = fmt::format("It means: {}\n", meaning.text);
    const bool has_several_causes = meaning.causes.size() > 1;
    if (!meaning.causes.empty()) {
        text += has_several_causes
                    ? "\nThe message alone does not show the cause. The candidates, the commonest first:\n"
                    : "\nThe cause:\n";
    }
    for (const Cause& cause : meaning.causes) {
        text += rule_entry(rule_of(cause.rule), "  ");
    }
    const char* const next = has_several_causes
                                 ? "To tell them apart, give 'gresly check' the message and the output of"
                                 : "To learn more, run";
    return text + fmt::format(
                      "\n{}:\n  {}\n", next,
                      command_of(meaning.causes.empty() ? meaning.further.front() : meaning.causes.front().probe).text);
}

}  // namespace gresly
