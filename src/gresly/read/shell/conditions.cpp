#include "gresly/read/shell/conditions.hpp"

#include "gresly/base/text.hpp"
#include "gresly/read/shell/patterns.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace gresly::shell {
namespace {

std::optional<bool> compare_numbers(const ShellText& left, std::string_view sign, const ShellText& right) {
    const auto a = parse_integer<std::int64_t>(trim(left.view()));
    const auto b = parse_integer<std::int64_t>(trim(right.view()));
    if (!a || !b) {
        return std::nullopt;
    }
    const std::array<std::pair<std::string_view, bool>, 6> answers{{{"-eq", *a == *b},
                                                                    {"-ne", *a != *b},
                                                                    {"-lt", *a < *b},
                                                                    {"-le", *a <= *b},
                                                                    {"-gt", *a > *b},
                                                                    {"-ge", *a >= *b}}};
    const auto* found = std::ranges::find_if(answers, [sign](const auto& answer) { return answer.first == sign; });
    return found == answers.end() ? std::nullopt : std::optional(found->second);
}

std::optional<bool> compare(const ShellText& left, std::string_view sign, const ShellText& right, bool has_patterns) {
    if (sign != "=" && sign != "==" && sign != "!=") {
        return compare_numbers(left, sign, right);
    }
    const std::optional<bool> equal = has_patterns ? matches(left, right) : left.view() == right.view();
    return equal ? std::optional(*equal != (sign == "!=")) : std::nullopt;
}

std::optional<bool> primary_holds(std::span<const ShellText> words, bool has_patterns) {
    const bool negated = words.size() > 1 && words[0].view() == "!";
    words = words.subspan(negated ? 1 : 0);
    std::optional<bool> result;
    if (words.size() <= 1) {
        result = !words.empty() && !words[0].empty();
    } else if (words.size() == 2 && (words[0].view() == "-z" || words[0].view() == "-n")) {
        result = words[1].empty() == (words[0].view() == "-z");
    } else if (words.size() == 3) {
        result = compare(words[0], words[1].view(), words[2], has_patterns);
    }
    return result ? std::optional(*result != negated) : std::nullopt;
}

}  // namespace

std::optional<bool> test_holds(std::span<const ShellText> words, bool has_patterns) {
    if (std::ranges::any_of(words, [](const ShellText& word) { return !word.is_known() || word.is_assumed(); })) {
        return std::nullopt;
    }
    const auto joins = [](const ShellText& word) {
        return word.view() == "&&" || word.view() == "-a" || word.view() == "||" || word.view() == "-o";
    };
    bool any = false;
    bool all = true;
    for (auto begin = words.begin();;) {
        const auto end = std::find_if(begin, words.end(), joins);
        // With nothing on one side, -a or -o is an operand or the test for a file.
        const bool is_one_sided = begin == end && !words.empty();
        const std::optional<bool> holds = is_one_sided ? std::nullopt : primary_holds({begin, end}, has_patterns);
        if (!holds) {
            return std::nullopt;
        }
        all = all && *holds;
        if (end == words.end()) {
            return any || all;
        }
        if (end->view() == "||" || end->view() == "-o") {
            any = any || all;
            all = true;
        }
        begin = end + 1;
    }
}

}  // namespace gresly::shell
