#include "gresly/read/paste/told.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/read/logs/catalogue.hpp"
#include "gresly/read/paste/wording.hpp"

#include <optional>
#include <string>

namespace gresly {
namespace {

/// An administrator also says that nvidia-smi shows all GPUs, but does not hold it against a job.
bool contrasts_with_a_job(std::string_view paragraph) {
    static const Pattern contrast(R"((?i)\b(?:although|even|but|still|despite|instead|yet|however)\b)");
    static const Pattern job(R"((?i)\b(?:docker|ask|request|allocat|reserv))");
    static const Pattern other_trouble(R"((?i)\b(?:drain|refus|reject|pending|error))");
    return contrast.occurs_in(paragraph) && job.occurs_in(paragraph) && !other_trouble.occurs_in(paragraph);
}

std::optional<Symptom> described_symptom(SourceView prose, std::string_view sentence, bool is_about_a_job) {
    static const Pattern sees_all(
        R"((?i)\b((?:sees?|shows?|lists?|access(?: to)?|uses?) _?(?:all|every|both)_?(?: of)?(?: the| its)?(?: \w+)? (?:GPU|card)s?))");
    static const Pattern one_is_busy(
        R"((?i)\b(only (?:one|1|the first|a single) (?:GPU|of the \w* ?GPUs) (?:is|gets|was) (?:being )?(?:used|busy|utili)|)"
        R"(only GPU ?0 (?:is|gets)|(?:ranks|tasks|processes) (?:all )?(?:use|share|run on|end up on|land on|are on) )"
        R"((?:the same GPU|GPU ?0|the first GPU)))");
    static const Pattern denial(R"((?i)(?:n't|not|want to|like to|unable to|should)(?: \w+)? $)");
    const auto is_affirmed = [&](std::string_view words) {
        return !words.empty() && !denial.occurs_in({sentence.data(), words.data()});
    };
    if (const std::string_view words = sees_all.group_in(sentence); is_affirmed(words) && is_about_a_job) {
        return Symptom{.kind = SymptomKind::foreign_gpus_visible, .at = prose.span_of(words)};
    }
    if (const std::string_view words = one_is_busy.group_in(sentence); is_affirmed(words)) {
        return Symptom{.kind = SymptomKind::gpus_idle, .at = prose.span_of(words)};
    }
    return std::nullopt;
}

}  // namespace

std::vector<Symptom> read_told_symptoms(SourceView prose) {
    static const Pattern is_past(
        R"((?i)\b(?:no longer (?:get|see)|went away|is gone|used to (?:get|see)|(?:I|we) fixed)\b)");
    const bool is_about_a_job = contrasts_with_a_job(prose.text);
    std::vector<Symptom> symptoms;
    for (const std::string_view sentence : split_sentences(prose.text)) {
        if (is_past.occurs_in(sentence)) {
            continue;
        }
        if (const std::optional<MessageMatch> match = find_message(sentence)) {
            symptoms.push_back(match->symptom());
            symptoms.back().at = prose.span_of(match->words);
        } else if (std::optional<Symptom> symptom = described_symptom(prose, sentence, is_about_a_job)) {
            symptoms.push_back(std::move(*symptom));
        }
    }
    return symptoms;
}

}  // namespace gresly
