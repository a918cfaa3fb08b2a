#include "gresly/report/explanations.hpp"

#include "gresly/base/text.hpp"
#include "gresly/read/logs/messages.hpp"
#include "gresly/report/rule_pages.hpp"

#include <fmt/core.h>

namespace gresly {
namespace {

std::string rule_entry(const RulePage& page, std::string_view indent) {
    return fmt::format("{0}{1}\n{0}    {2}\n", indent, page.rule, page.summary());
}

}  // namespace

std::string rule_list_text() {
    std::string text;
    for (const RulePage& page : rule_pages()) {
        text += rule_entry(page, "");
    }
    return text + "\n'gresly explain RULE' prints a rule's page.\n";
}

std::string symptom_text(const Symptom& symptom) {
    const SymptomAdvice advice = advice_for(symptom.kind);
    std::string text = fmt::format("It means: {}\n", advice.meaning);
    if (symptom.kind == SymptomKind::harmless) {
        return text;
    }
    text += "\nThe message alone does not show the cause. The candidates, the commonest first:\n";
    for (const std::string_view rule : advice.candidates) {
        const RulePage* const page = find_rule_page(rule);
        text += page == nullptr ? fmt::format("  {}\n", rule) : rule_entry(*page, "  ");
    }
    return text + fmt::format("\nTo tell them apart, give 'gresly check' the message and the output of:\n  {}\n",
                              advice.needs);
}

}  // namespace gresly
