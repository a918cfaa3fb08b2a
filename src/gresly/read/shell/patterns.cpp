#include "gresly/read/shell/patterns.hpp"

#include "gresly/base/text.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <deque>

namespace gresly::shell {
namespace {

/// Matching tries every substring, so longer texts are left unknown.
constexpr std::size_t longest_matched = 256;

bool can_match(const ShellText& text, const ShellText& pattern) {
    return text.is_known() && pattern.is_known() && text.size() <= longest_matched && pattern.size() <= longest_matched;
}

bool fits(std::string_view text, const ShellText& pattern) {
    return fnmatch(std::string(pattern.view()).c_str(), std::string(text).c_str(), 0) == 0;
}

ShellText dropped(const ShellText& text, const ShellText& pattern, bool prefix, bool longest) {
    for (std::size_t tried = 0; tried <= text.size(); ++tried) {
        const std::size_t length = longest ? text.size() - tried : tried;
        if (fits(prefix ? text.view().substr(0, length) : text.view().substr(text.size() - length), pattern)) {
            return prefix ? text.slice(length) : text.slice(0, text.size() - length);
        }
    }
    return text;
}

/// Only for a pattern that stands for itself.
ShellText replaced(const ShellText& text, const ShellText& pattern, const ShellText& replacement, bool all) {
    if (pattern.view().find_first_of("*?[\\#%") != std::string_view::npos || contains(replacement.view(), "&")) {
        return ShellText::unknown();
    }
    ShellText result;
    std::size_t done = 0;
    for (std::size_t at = text.view().find(pattern.view()); !pattern.empty() && at != std::string_view::npos;) {
        result.append(text.slice(done, at));
        result.append(replacement);
        done = at + pattern.size();
        at = all ? text.view().find(pattern.view(), done) : std::string_view::npos;
    }
    result.append(text.slice(done));
    return result;
}

/// What the text between braces stands for; nothing if it is neither a list nor a range.
std::vector<ShellText> brace_items(const ShellText& inner, std::size_t most) {
    std::vector<ShellText> result;
    const std::string_view view = inner.view();
    if (contains(view, ",")) {
        for (const std::string_view item : split(view, ',')) {
            const auto begin = static_cast<std::size_t>(item.data() - view.data());
            result.push_back(inner.slice(begin, begin + item.size()));
        }
    } else if (const std::size_t dots = view.find(".."); dots != std::string_view::npos) {
        const std::optional<int> first = parse_integer(view.substr(0, dots));
        const std::optional<int> last = parse_integer(view.substr(dots + 2));
        const bool is_padded = (view[0] == '0' && dots > 1) || (contains(view, "..0") && last != 0);
        if (!first || !last || is_padded) {
            return {ShellText::unknown(inner.span())};
        }
        result = number_sequence(*first, *first <= *last ? 1 : -1, *last, most, inner.span());
    }
    return result;
}

/// One word for each item of the first braces. None if it has no such braces.
std::vector<Word> expand_first_braces(const Word& word, std::size_t most) {
    std::vector<Word> result;
    for (std::size_t index = 0; index < word.parts.size() && result.empty(); ++index) {
        const WordPart& part = word.parts[index];
        const std::size_t close = part.text.view().find('}');
        const std::size_t open = part.text.view().rfind('{', close);
        if (part.quoted || !std::holds_alternative<Literal>(part.form) || std::max(open, close) == std::string::npos) {
            continue;
        }
        for (const ShellText& item : brace_items(part.text.slice(open + 1, close), most)) {
            ShellText& text = result.emplace_back(word).parts[index].text;
            text = part.text.slice(0, open);
            text.append(item);
            text.append(part.text.slice(close + 1));
        }
    }
    return result;
}

}  // namespace

std::optional<bool> matches(const ShellText& text, const ShellText& pattern) {
    return can_match(text, pattern) ? std::optional(fits(text.view(), pattern)) : std::nullopt;
}

ShellText escaped_for_pattern(const ShellText& text) {
    std::string result;
    for (const char c : text.view()) {
        if (contains("*?[\\", {&c, 1})) {
            result += '\\';
        }
        result += c;
    }
    return ShellText::made(result);
}

ShellText rewritten(const ShellText& text, Modifier modifier, const ShellText& pattern, const ShellText& replacement) {
    if (!can_match(text, pattern) || replacement.size() > longest_matched) {
        return ShellText::unknown();
    }
    if (modifier == Modifier::replace_first || modifier == Modifier::replace_all) {
        return replaced(text, pattern, replacement, modifier == Modifier::replace_all);
    }
    return dropped(text, pattern, modifier == Modifier::drop_short_prefix || modifier == Modifier::drop_long_prefix,
                   modifier == Modifier::drop_long_prefix || modifier == Modifier::drop_long_suffix);
}

std::optional<std::vector<Word>> expand_braces(const Word& word, std::size_t most) {
    std::vector<Word> result;
    std::deque<Word> pending{word};
    for (std::size_t made = 0; !pending.empty();) {
        std::vector<Word> words = expand_first_braces(pending.front(), most + 1);
        if (made += words.size(); made > most) {
            return std::nullopt;
        }
        if (words.empty()) {
            result.push_back(std::move(pending.front()));
        }
        pending.pop_front();
        pending.insert(pending.begin(), words.begin(), words.end());
    }
    return result;
}

std::vector<ShellText> number_sequence(int first, int step, int last, std::size_t most, Span at) {
    std::vector<ShellText> result;
    for (std::int64_t number = first; result.size() < most && (step > 0 ? number <= last : number >= last);
         number += step) {
        result.push_back(ShellText::made(std::to_string(number), at));
    }
    return result;
}

}  // namespace gresly::shell
