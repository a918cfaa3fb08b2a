#include "gresly/read/logs/keywords.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/logs/catalogue.hpp"
#include "gresly/read/logs/facts.hpp"
#include "gresly/read/logs/messages.hpp"
#include "gresly/read/logs/start_up.hpp"

#include <algorithm>
#include <string>

namespace gresly {
namespace {

std::vector<std::string_view> words_beside_messages() {
    std::vector<std::string_view> words;
    for (const auto list : {start_up_words(), fact_words(), context_words()}) {
        words.insert(words.end(), list.begin(), list.end());
    }
    return words;
}

std::string any_of_words(const std::vector<std::string_view>& words) {
    std::vector<std::string> quoted;
    quoted.reserve(words.size());
    for (const std::string_view word : words) {
        quoted.push_back(RE2::QuoteMeta(std::string(word)));
    }
    return join(quoted, "|");
}

}  // namespace

const std::vector<std::string_view>& log_keywords() {
    static const std::vector<std::string_view> keywords = [] {
        std::vector<std::string_view> words = words_beside_messages();
        words.insert(words.end(), error_words().begin(), error_words().end());
        for (const KnownMessage& message : known_messages()) {
            words.push_back(message.phrase);
        }
        return words;
    }();
    return keywords;
}

bool is_useful_log_line(std::string_view line) {
    static const Pattern beside_messages(any_of_words(words_beside_messages()));
    return beside_messages.occurs_in(line) || has_known_message(line);
}

std::vector<std::string_view> lines_with_keywords(std::string_view text) {
    static const Pattern keywords("(?i)" + any_of_words(log_keywords()));
    std::vector<std::string_view> lines = split_lines(text);
    std::erase_if(lines, [](std::string_view line) { return !keywords.occurs_in(line); });
    return lines;
}

}  // namespace gresly
