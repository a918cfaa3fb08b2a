#include "gresly/read/options/words.hpp"

#include "gresly/base/text.hpp"
#include "gresly/read/options/table.hpp"

#include <algorithm>

namespace gresly {
namespace {

/// Bounds the work on a text with countless different made-up options.
constexpr std::size_t most_settings = 500;

/// The end of a word. It keeps the whole word's span where quoting or expansion has changed the length.
Argument tail_of(const Argument& word, std::size_t offset) {
    Argument tail{word.text.substr(std::min(offset, word.text.size())), word.at, word.known};
    if (word.at.has_text() && word.at.end - word.at.begin == word.text.size()) {
        tail.at.begin = word.at.end - static_cast<std::uint32_t>(tail.text.size());
    }
    return tail;
}

Span joined(Span first, Span last) {
    return first.source == last.source && first.has_text() && first.end <= last.begin ? first.through(last) : first;
}

bool could_name_an_option(std::string_view name) {
    return !name.empty() && is_letter(name.front()) &&
           std::ranges::all_of(name, [](char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '_'; });
}

class OptionReader {
public:
    OptionReader(std::span<const Argument> words, Origin origin, Request& request)
        : words_(words), origin_(origin), request_(request) {}

    std::size_t read() {
        while (next_ < words_.size() && !request_.fault) {
            const Argument& word = words_[next_];
            if (word.known && word.text == "--") {
                return next_ + 1;
            }
            if (!word.known && word.text.empty()) {
                request_.unknown_options = word.at;
            }
            if (!word.text.starts_with('-') || (word.known && word.text.size() == 1)) {
                break;
            }
            ++next_;
            if (word.text.starts_with("--")) {
                read_long(word);
            } else {
                read_letters(word);
            }
        }
        return next_;
    }

private:
    void read_long(const Argument& word) {
        const std::size_t equals = word.text.find('=');
        if (!word.known && equals == std::string::npos) {
            request_.unknown_options = word.at;
            return;
        }
        const std::string_view name = std::string_view(word.text).substr(0, equals).substr(2);
        const auto attached = equals == std::string::npos ? std::nullopt : std::optional(tail_of(word, equals + 1));
        const auto meant = options_meant_by(request_.command, name);
        if (meant.empty()) {
            read_unlisted(word, name, attached);
        } else if (meant.size() > 1) {
            stop(OptionFault::Kind::ambiguous_option, word, word.text);
            for (const OptionSpec* spec : meant) {
                request_.fault->candidates.emplace_back(spec->name);
            }
        } else if (attached && meant.front()->arity == Arity::none) {
            stop(OptionFault::Kind::unexpected_value, word, "--" + std::string(meant.front()->name));
        } else {
            take(*meant.front(), word, attached);
        }
    }

    void read_unlisted(const Argument& word, std::string_view name, const std::optional<Argument>& attached) {
        const auto resembled = option_resembling(name.substr(0, name.find_first_of(": ")));
        if (resembled || !could_name_an_option(name) || request_.settings.size() >= most_settings) {
            stop(OptionFault::Kind::unrecognised_option, word, word.text);
            if (resembled) {
                request_.fault->candidates.emplace_back(*resembled);
            }
            return;
        }
        // Among directives a bare word can only be a value; on a command line it is taken for the program.
        const bool has_value =
            origin_ == Origin::directive && next_ < words_.size() && !words_[next_].text.starts_with('-');
        take({name, 0, has_value ? Arity::required : Arity::optional, Option::foreign}, word, attached);
    }

    void read_letters(const Argument& word) {
        for (std::size_t index = 1; index < word.text.size(); ++index) {
            const OptionSpec* spec = option_lettered(request_.command, word.text[index]);
            if (spec == nullptr) {
                stop(OptionFault::Kind::invalid_letter, word, word.text.substr(index, 1));
                if (const auto meant = option_resembling(word.text.substr(1, word.text.find('=') - 1))) {
                    request_.fault->candidates.emplace_back(*meant);
                }
                return;
            }
            if (spec->arity != Arity::none) {
                const bool is_attached = index + 1 < word.text.size() || !word.known;
                take(*spec, word, is_attached ? std::optional(tail_of(word, index + 1)) : std::nullopt);
                return;
            }
            take(*spec, word, std::nullopt);
        }
        if (!word.known) {
            request_.unknown_options = word.at;
        }
    }

    void take(const OptionSpec& spec, const Argument& word, const std::optional<Argument>& attached) {
        GivenOption given{.option = spec.option, .name = std::string(spec.name), .at = word.at, .origin = origin_};
        given.value = attached.value_or(Argument{.at = word.at.after()});
        if (!attached && spec.arity == Arity::required) {
            if (next_ == words_.size()) {
                stop(OptionFault::Kind::missing_value, word,
                     word.text.starts_with("--") ? "--" + given.name : std::string(1, spec.letter));
                return;
            }
            given.value = words_[next_++];
            given.at = joined(word.at, given.value.at);
            note_swallowed(word, given.value);
        }
        request_.set(std::move(given));
    }

    void note_swallowed(const Argument& bare, const Argument& value) {
        if (!value.text.starts_with("--")) {
            return;
        }
        if (auto lost = options_among(std::span(&value, 1), origin_); !lost.empty()) {
            request_.ignored.push_back({IgnoredText::Why::taken_as_value, value.at, bare.at, std::move(lost)});
        }
    }

    void stop(OptionFault::Kind kind, const Argument& word, std::string quoted) {
        request_.fault = OptionFault{.kind = kind, .at = word.at, .word = std::move(quoted)};
    }

    std::span<const Argument> words_;
    std::size_t next_ = 0;
    Origin origin_;
    Request& request_;
};

}  // namespace

std::size_t read_option_words(std::span<const Argument> words, Origin origin, Request& request) {
    return OptionReader(words, origin, request).read();
}

std::vector<GivenOption> options_among(std::span<const Argument> words, Origin origin) {
    Request scratch;
    read_option_words(words, origin, scratch);
    scratch.remove(Option::foreign);
    return std::move(scratch.settings);
}

}  // namespace gresly
