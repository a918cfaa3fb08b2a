#pragma once

#include "gresly/read/config/parser.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

// Each parser gives nothing for a text that Slurm refuses.
namespace gresly {

/// The number that UNLIMITED and INFINITE stand for.
inline constexpr std::int64_t no_limit = -1;

/// "12", "0x10", "4k" or "UNLIMITED".
std::optional<std::int64_t> parse_config_number(std::string_view text);
std::optional<bool> parse_config_boolean(std::string_view text);
/// "4" or "4G", up to `largest_gres_count`.
std::optional<std::int64_t> parse_resource_count(std::string_view text);

/// The items of a node's Gres=.
std::vector<DeclaredGres> read_declared_gres(const ConfigParser& parser, std::string_view list);

/// Whether Slurm takes the value for a key of that form.
bool has_form(std::string_view value, ValueForm form);

/// Nothing for UNLIMITED, and for what is no number.
template <typename Number> Given<Number> number_in(const Field& field) {
    const std::int64_t value = parse_config_number(field.pair.value).value_or(no_limit);
    const auto bounded = static_cast<Number>(std::min<std::int64_t>(value, std::numeric_limits<Number>::max()));
    return value == no_limit ? std::nullopt : Given<Number>({bounded, field.value_at});
}

/// A key, and the member of a line that holds its value.
template <typename Line, typename T> struct KeyMember {
    std::string_view key;
    Given<T> Line::* member;
};

/// The member of `line` that `table` gives for a key, or null.
template <typename Line, typename T, std::size_t N>
Given<T>* member_for(const std::array<KeyMember<Line, T>, N>& table, std::string_view key, Line& line) {
    for (const KeyMember<Line, T>& row : table) {
        if (row.key == key) {
            return &(line.*row.member);
        }
    }
    return nullptr;
}

}  // namespace gresly
