#include "gresly/read/paste/mentions.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/config/recognise.hpp"
#include "gresly/read/prose/wording.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

namespace gresly {
namespace {

/// A word of a sentence, less the punctuation around it.
struct SpokenWord {
    std::string_view text;
    /// The backtick or quotation mark before it, if any.
    std::string_view opening;
    std::string_view closing;
};

std::vector<SpokenWord> spoken_words(std::string_view sentence) {
    std::vector<SpokenWord> words;
    for (const std::string_view word : split_words(sentence)) {
        const std::size_t first = std::min(word.find_first_not_of("`\"'(*"), word.size());
        const std::size_t end = std::max(first, word.find_last_not_of("`\"'),.;:?!*") + 1);
        const std::string_view opening = first > 0 && word[first - 1] != '(' ? word.substr(first - 1, 1) : "";
        words.push_back({word.substr(first, end - first), opening, word.substr(end)});
    }
    return words;
}

using Words = std::span<const SpokenWord>;

WholeLine line_of(Words words) {
    WholeLine line;
    std::ranges::transform(words, std::back_inserter(line), &SpokenWord::text);
    return line;
}

/// How many words a value takes up: one, or all that stand between its quotation marks.
std::size_t value_length(Words words) {
    const auto closes = [&](const SpokenWord& word) { return contains(word.closing, words[0].opening); };
    const auto last = words[0].opening.empty() ? words.end() : std::ranges::find_if(words, closes);
    return last == words.end() ? 1 : static_cast<std::size_t>(last - words.begin()) + 1;
}

/// How many words the option at the front takes up.
std::size_t option_length(Words words) {
    static const Pattern option(R"(^(?:--[a-z][a-z-]+(=\S+)?|-[NnGcpwtCAJq](\d+)?)$)");
    static const Pattern takes_word(R"(^--(?:partition|constraint|account|qos|nodelist|mpi|gpu-bind|wrap)$)");
    static const Pattern value(R"(^(?:\d|gpu|shard|mps|\w+:\d))");
    const auto groups = words.empty() ? std::nullopt : option.find(words[0].text);
    if (!groups) {
        return 0;
    }
    const bool may_take_value =
        (*groups)[1].empty() && (*groups)[2].empty() && words.size() > 1 && words[0].closing.empty();
    const bool has_value = may_take_value && (words[0].text.size() == 2 || takes_word.occurs_in(words[0].text) ||
                                              value.occurs_in(words[1].text));
    return has_value ? 1 + value_length(words.subspan(1)) : 1;
}

/// How many words the program at the front and its arguments take up. They end where plain English goes on.
std::size_t program_length(Words words) {
    static const Pattern command_word(R"(^(?:nvidia-smi|hostname|bash|env|python3?|torchrun|-\S+|\S*[_/.\d]\S*)$)");
    std::size_t length = 0;
    while (length < words.size() && command_word.occurs_in(words[length].text)) {
        if (!words[length++].closing.empty()) {
            break;
        }
    }
    return length;
}

std::size_t command_length(Words words) {
    const std::string_view name = words[0].text;
    if ((name != "srun" && name != "sbatch" && name != "salloc") || !words[0].closing.empty() ||
        option_length(words.subspan(1)) == 0) {
        return 0;
    }
    constexpr std::size_t longest = 60;
    words = words.first(std::min(words.size(), longest));
    if (const std::size_t quoted = value_length(words); quoted > 1) {
        return quoted;
    }
    std::size_t length = 1;
    while (words[length - 1].closing.empty() && option_length(words.subspan(length)) > 0) {
        length += option_length(words.subspan(length));
    }
    return length + (words[length - 1].closing.empty() ? program_length(words.subspan(length)) : 0);
}

/// The words with the quotation marks that the shell needs, and without those that enclose them all.
WholeLine command_of(Words words) {
    WholeLine line;
    std::string_view open;
    for (const SpokenWord& word : words) {
        const bool opens = open.empty() && &word != words.data() && (word.opening == "\"" || word.opening == "'");
        open = opens ? word.opening : open;
        const bool closes = !open.empty() && word.closing.starts_with(open);
        open = closes ? "" : open;
        line.push_back(text_through(opens ? word.opening : word.text, word.closing.substr(0, closes ? 1 : 0)));
    }
    return line;
}

std::size_t setting_length(Words words) {
    static const Pattern pair(R"(^[A-Z][A-Za-z]+=\S)");
    static const Pattern opens_record(R"(^(?:NodeName|PartitionName|Name)=)");
    if (!pair.occurs_in(words[0].text)) {
        return 0;
    }
    std::size_t length = 1;
    while (length < words.size() && words[length - 1].closing.empty() && pair.occurs_in(words[length].text)) {
        ++length;
    }
    return length == 1 && opens_record.occurs_in(words[0].text) ? 0 : length;
}

/// What a line is about: its key, or for a command all of it.
std::string topic_of(DocumentKind kind, const WholeLine& line) {
    const std::string text = to_lower(trim(text_of(line)));
    return std::string(name_of(kind)) + (kind == DocumentKind::command ? text : text.substr(0, text.find('=')));
}

class MentionFinder {
public:
    explicit MentionFinder(std::span<const Part> parts) {
        for (const Part& part : parts) {
            if (part.is_config() && part.document.extent != Extent::excerpt) {
                whole_kinds_.insert(part.document.kind);
            }
            for (const WholeLine& line : part.lines) {
                topics_.insert(part.is_config() || part.is(DocumentKind::command) ? topic_of(part.document.kind, line)
                                                                                  : "");
            }
        }
    }

    void read(const Part& prose, std::string_view sentence, std::vector<Part>& found) const {
        const std::vector<SpokenWord> all = spoken_words(sentence);
        for (Words words = all; !words.empty();) {
            const std::size_t command = command_length(words);
            const std::size_t length = command > 0 ? command : setting_length(words);
            const WholeLine line = command > 0 ? command_of(words.first(length)) : line_of(words.first(length));
            const DocumentKind kind = command > 0 ? DocumentKind::command : config_kind_of_line(text_of(line));
            if (kind != DocumentKind::unrecognised && is_news(kind, line) && is_stated(sentence, words[0].text)) {
                found.push_back({.document = {.kind = kind, .extent = Extent::excerpt, .pasted = true},
                                 .lines = {line},
                                 .quote_depth = prose.quote_depth,
                                 .lead_in = replace_all(sentence.substr(0, longest_lead_in), "\n", " "),
                                 .is_from_sentence = true});
            }
            words = words.subspan(std::max<std::size_t>(length, 1));
        }
    }

private:
    bool is_news(DocumentKind kind, const WholeLine& line) const {
        return !whole_kinds_.contains(kind) && !topics_.contains(topic_of(kind, line));
    }

    static bool is_stated(std::string_view sentence, std::string_view word) {
        const std::string_view before = text_before(sentence, word);
        return !is_hypothetical(before.substr(before.size() - std::min(before.size(), longest_lead_in)));
    }

    std::set<std::string> topics_;
    std::set<DocumentKind> whole_kinds_;
};

}  // namespace

std::vector<std::string_view> sentences_of(const Part& prose) {
    return split_sentences(text_through(prose.lines.front().front(), prose.lines.back().back()));
}

std::vector<WholeLine> options_in(std::string_view sentence) {
    const std::vector<SpokenWord> all = spoken_words(sentence);
    std::vector<WholeLine> options;
    for (Words words = all; !words.empty();) {
        const std::size_t length = option_length(words);
        if (length > 0) {
            options.push_back(line_of(words.first(length)));
        }
        words = words.subspan(std::max({length, command_length(words), std::size_t{1}}));
    }
    return options;
}

void add_mentions(std::vector<Part>& parts) {
    const MentionFinder finder(parts);
    std::vector<Part> all;
    for (Part& part : parts) {
        if (part.is(DocumentKind::prose)) {
            for (const std::string_view sentence : sentences_of(part)) {
                finder.read(part, sentence, all);
            }
        }
        all.push_back(std::move(part));
    }
    parts = std::move(all);
}

}  // namespace gresly
