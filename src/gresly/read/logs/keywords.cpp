#include "gresly/read/logs/keywords.hpp"

#include "gresly/base/word_search.hpp"
#include "gresly/catalogue/messages.hpp"
#include "gresly/read/logs/error_lines.hpp"
#include "gresly/read/logs/facts.hpp"
#include "gresly/read/logs/messages.hpp"
#include "gresly/read/logs/start_up.hpp"

#include <algorithm>

namespace gresly {
namespace {

std::vector<std::string_view> words_beside_messages() {
    std::vector<std::string_view> words;
    for (const auto list : {start_up_words(), fact_words(), context_words()}) {
        words.insert(words.end(), list.begin(), list.end());
    }
    return words;
}

std::vector<std::string_view> log_keywords() {
    std::vector<std::string_view> words = words_beside_messages();
    words.insert(words.end(), error_words().begin(), error_words().end());
    for (const KnownMessage& message : known_messages()) {
        words.push_back(message.phrase);
    }
    return words;
}

}  // namespace

bool is_useful_log_line(std::string_view line) {
    static const WordSearch beside_messages(words_beside_messages());
    return beside_messages.occurs_in(line) || find_message(line) || kind_of_error(read_log_line(line));
}

std::vector<std::string_view> lines_with_keywords(std::string_view text) {
    static const WordSearch keywords(log_keywords());
    std::vector<std::string_view> lines;
    for (std::size_t at = keywords.find(text); at != std::string_view::npos; at = keywords.find(text, at)) {
        const std::size_t start = text.rfind('\n', at) + 1;
        at = std::min(text.find('\n', at), text.size());
        lines.push_back(text.substr(start, at - start - (text[at - 1] == '\r' ? 1 : 0)));
    }
    return lines;
}

}  // namespace gresly
