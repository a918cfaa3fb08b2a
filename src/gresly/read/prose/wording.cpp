#include "gresly/read/prose/wording.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace gresly {
namespace {

constexpr auto small_words = std::to_array<std::string_view>({
    "a",     "after", "all",   "also",  "an",   "and",     "any",   "are",   "as",    "at",   "be",  "because",
    "but",   "by",    "can",   "could", "does", "doesn't", "don't", "each",  "fails", "fine", "for", "from",
    "gives", "has",   "have",  "here",  "how",  "i",       "i'm",   "i've",  "if",    "in",   "is",  "it",
    "it's",  "like",  "me",    "my",    "no",   "not",     "of",    "on",    "only",  "or",   "our", "says",
    "shows", "so",    "that",  "the",   "then", "there",   "these", "they",  "this",  "to",   "was", "we",
    "what",  "when",  "which", "why",   "will", "with",    "works", "would", "you",   "your",
});
static_assert(std::ranges::is_sorted(small_words));

std::string_view without_punctuation(std::string_view word) {
    const std::size_t first = word.find_first_not_of("(*_");
    const std::size_t last = word.find_last_not_of(".,:;!?)*_");
    return first == std::string_view::npos || last == std::string_view::npos ? ""
                                                                             : word.substr(first, last + 1 - first);
}

bool is_plain_word(std::string_view word) {
    return !word.empty() && word.front() != '-' && std::ranges::all_of(word, [](char c) {
        return is_letter(c) || c == '\'' || c == '-' || static_cast<unsigned char>(c) >= 0x80;
    });
}

}  // namespace

bool reads_as_sentence(std::string_view line) {
    constexpr std::size_t enough = 600;
    const std::vector<std::string_view> words = split_words(line.substr(0, enough));
    std::size_t plain = 0;
    std::size_t small = 0;
    bool quoted = false;
    for (const std::string_view word : words) {
        const std::string_view bare = quoted ? "" : without_punctuation(word);
        quoted = quoted != (std::ranges::count(word, '"') % 2 == 1);
        plain += is_plain_word(bare) ? 1 : 0;
        small += std::ranges::binary_search(small_words, std::string_view(to_lower(bare))) ? 1 : 0;
    }
    const bool is_capital = !words.empty() && is_letter(words[0][0]) && to_lower(words[0][0]) != words[0][0];
    const bool ends_as_one = !words.empty() && contains(".:?!", words.back().substr(words.back().size() - 1));
    const bool introduces =
        plain >= 2 && (words.back() == "is" || words.back() == "contains" || words.back() == "reads");
    return introduces || small >= 3 || (small == 2 && plain * 2 >= words.size()) ||
           (plain >= 2 && plain * 2 >= words.size() &&
            (small == 1 ? is_capital || ends_as_one : is_capital && ends_as_one)) ||
           (plain == words.size() && is_capital && (plain >= 2 || ends_as_one || line.ends_with(',')));
}

bool is_personal(std::string_view line) {
    static const Pattern person(
        R"((?:^|[ (])(?:I|I'm|I've|I'd|[Mm]y|[Oo]ur|We|[Tt]hanks|Thank you|Hi|Hello|Dear|)"
        R"(hi,|hello|i (?:am|have|get|got|use|run|start|tried|try|want|need|see|can|launch|submit)|)"
        R"([Rr]egards|Cheers|[Aa]ny (?:ideas?|help|hints?)|Here(?: is|'s| are))(?:$|[ ,.!?]))");
    return person.occurs_in(line) && !contains(line, "] ");
}

std::vector<std::string_view> split_sentences(std::string_view paragraph) {
    std::vector<std::string_view> sentences;
    std::size_t start = 0;
    for (std::size_t at = 0; at < paragraph.size(); ++at) {
        const bool is_last = at + 1 == paragraph.size();
        if (is_last || (contains(".?!", paragraph.substr(at, 1)) && is_space(paragraph[at + 1]))) {
            sentences.push_back(trim(paragraph.substr(start, at + 1 - start)));
            start = at + 1;
        }
    }
    std::erase(sentences, "");
    return sentences;
}

Claim claim_of(std::string_view sentence) {
    static const Pattern claim(
        R"((?i)((?:n't|not|never|no longer|stops?|stopped|non)[ -](?:\w+ )?(?:work|run|start|succe)\w*|\bfail\w*|)"
        R"(\berrors?\b|\bcrash\w*|\bbreaks?\b|\bbroken?\b|\bhangs?\b|\brefus\w+|\breject\w+|\bdies\b|does(?:n't| not)\W*$)|)"
        R"((?:no(?: such)?|without(?: any)?) (?:errors?|problems?|issues?|complaints?|trouble)|\bwork(?:s|ed|ing)\b|\bfine\b|\bsucce\w+|\bok\b|)"
        R"(\b(?:jobs|requests|these|they|both|two|all) work\b|\baccepted\b|\bhealthy\b)");
    Claim last = Claim::none;
    while (const auto groups = claim.find(sentence)) {
        last = (*groups)[1].empty() ? Claim::works : Claim::fails;
        sentence = text_after(sentence, (*groups)[0]);
    }
    return last;
}

Claim claim_of_remark(std::string_view rest_of_line) {
    static const Pattern remark(R"(^[`*\s]*(?:<-{2,}|-{3}>|#) (.{1,60})$)");
    static const Pattern of_another_time(R"((?i)\b(?:worked|used to|should|before|if|unless)\b)");
    const std::string_view words = remark.group_in(rest_of_line);
    return of_another_time.occurs_in(words) ? Claim::none : claim_of(words);
}

bool is_hypothetical(std::string_view sentence) {
    static const Pattern proposal(
        R"((?i)\b(?:you(?:r|'ll)?|should|maybe|perhaps|for example|e\.g|something like|suggest\w*|docs?|documentation|)"
        R"(do (?:I|we) need|also tried|used to|previously|without|removed?|commented|missing|lacks?)\b|^try\b|)"
        R"((?:\bno|\bnot|n't)(?: have| set| use| contain)?\W*$)");
    return proposal.occurs_in(sentence);
}

bool announces_excerpt(std::string_view sentence) {
    static const Pattern part(
        R"((?i)\b(?:relevant|parts?|partial|excerpts?|extract|snippets?|lines?|sections?|entry|entries|)"
        R"(portions?|bits?|fragment|end of|added|among|includes?|related|trimmed|abridged)\b)");
    return part.occurs_in(sentence);
}

std::string_view last_file_name(std::string_view text) {
    if (!contains(text, ".") && !contains(text, "Dockerfile")) {
        return {};
    }
    static const Pattern name(
        R"(^.*(?:^|[^\w.-])-*(\w[\w.-]*\.(?:conf|log|sh|sbatch|slurm|py|out|err|ya?ml|erb|json|def|)"
        R"(service)|Dockerfile)\b)");
    return name.group_in(text);
}

}  // namespace gresly
