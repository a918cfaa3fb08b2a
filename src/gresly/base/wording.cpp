#include "gresly/base/wording.hpp"

#include "gresly/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

namespace gresly {
namespace {

/// Insertions, deletions, changes and swaps of neighbours.
std::size_t typing_distance(std::string_view left, std::string_view right) {
    std::vector<std::size_t> row(right.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    std::vector<std::size_t> above;
    for (std::size_t i = 1; i <= left.size(); ++i) {
        const std::vector<std::size_t> two_above = std::exchange(above, row);
        row[0] = i;
        for (std::size_t j = 1; j <= right.size(); ++j) {
            const std::size_t change = left[i - 1] == right[j - 1] ? 0 : 1;
            row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
                row[j] = std::min(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return row.back();
}

struct Character {
    char32_t code = 0;
    std::size_t bytes = 1;
};

std::optional<Character> first_character(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
    if (bytes == 0) {
        return Character{lead, 1};
    }
    if (bytes == 1 || bytes > 4 || bytes > text.size()) {
        return std::nullopt;
    }
    char32_t code = lead & (0xFFU >> (bytes + 1));
    for (const char c : text.substr(1, bytes - 1)) {
        const auto next = static_cast<unsigned char>(c);
        if ((next & 0xC0U) != 0x80U) {
            return std::nullopt;
        }
        code = (code << 6U) | (next & 0x3FU);
    }
    const bool overlong = code < (bytes == 2 ? 0x80U : 1U << ((5 * bytes) - 4));
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return overlong || surrogate || code > 0x10FFFF ? std::nullopt : std::optional(Character{code, bytes});
}

bool steers_terminal(char32_t code) {
    const bool reorders_text = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || reorders_text;
}

}  // namespace

std::string counted(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string listed(std::span<const std::string> items, std::string_view conjunction) {
    if (items.size() < 2) {
        return join(items, "");
    }
    return fmt::format("{} {} {}", join(items.first(items.size() - 1), ", "), conjunction, items.back());
}

std::optional<std::string_view> nearest_word(std::string_view word, std::span<const std::string_view> candidates) {
    std::optional<std::string_view> nearest;
    std::size_t to_beat = std::clamp<std::size_t>(word.size() / 3, 1, 3) + 1;
    for (const std::string_view candidate : candidates) {
        if (word.size() >= candidate.size() + to_beat || candidate.size() >= word.size() + to_beat) {
            continue;
        }
        if (const std::size_t distance = typing_distance(to_lower(word), to_lower(candidate)); distance < to_beat) {
            to_beat = distance;
            nearest = candidate;
        }
    }
    return nearest;
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::optional<Character> character = first_character(text);
        const std::size_t bytes = character ? character->bytes : 1;
        if (character && !steers_terminal(character->code)) {
            result += text.substr(0, bytes);
        } else {
            result += text.front() == '\t' ? " " : "\uFFFD";
        }
        text.remove_prefix(bytes);
    }
    return result;
}

std::string shell_quoted(std::string_view word) {
    const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || contains("_-+=:,./@%", {&c, 1}); };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
        return std::string(word);
    }
    return "'" + replace_all(word, "'", "'\\''") + "'";
}

}  // namespace gresly
