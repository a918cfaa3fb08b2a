#pragma once

#include "gresly/read/config/parser.hpp"

#include <array>
#include <cstdint>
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

/// Sets `target` from a field, clears it for UNLIMITED, or reports a bad value.
void read_number(ConfigParser& parser, KeyScope scope, const Field& field, Given<std::int64_t>& target);
void read_number(ConfigParser& parser, KeyScope scope, const Field& field, Given<int>& target);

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
