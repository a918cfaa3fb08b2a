#include "gresly/read/config/values.hpp"

#include "gresly/base/text.hpp"
#include "gresly/model/slurm_values.hpp"

#include <algorithm>
#include <charconv>

namespace gresly {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return equal_ignoring_case(text, word); });
}

bool starts_with_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return starts_with_ignoring_case(text, word); });
}

/// "cpu", or "gres/gpu" with any weight.
bool is_tres(std::string_view item) {
    const std::string_view name = trim(item.substr(0, item.find('=')));
    return name.empty() || contains(name, "/") ||
           is_one_of(name, {"billing", "cpu", "energy", "mem", "node", "pages", "vmem"});
}

DeclaredGres read_declared_item(const ConfigParser& parser, std::string_view item) {
    // Slurm ignores the "(S:0-1)" of an item that was copied from scontrol.
    std::vector<std::string_view> fields = split(item.substr(0, item.find('(', 1)), ':');
    DeclaredGres entry{.name = std::string(fields.front()),
                       .malformed = contains(fields.front(), "="),
                       .at = parser.span_of(item),
                       .name_at = parser.span_of(fields.front())};
    fields.erase(fields.begin());
    entry.no_consume = std::erase(fields, "no_consume") > 0;
    std::erase(fields, "");
    if (!fields.empty() && is_digit(fields.back().front())) {
        if (const auto count = parse_resource_count(fields.back())) {
            entry.count = *count;
            entry.count_at = parser.span_of(fields.back());
            fields.pop_back();
        } else {
            entry.malformed = true;
        }
    }
    if (!fields.empty()) {
        entry.type = fields.front();
        entry.type_at = parser.span_of(fields.front());
        entry.further_types.assign(fields.begin() + 1, fields.end());
    }
    entry.malformed = entry.malformed || fields.size() > 1;
    return entry;
}

}  // namespace

std::optional<std::int64_t> parse_config_number(std::string_view text) {
    if (is_one_of(text, {"UNLIMITED", "INFINITE"})) {
        return no_limit;
    }
    const bool in_kibi = text.ends_with('k') || text.ends_with('K');
    const bool in_hex = starts_with_ignoring_case(text, "0x");
    text.remove_suffix(in_kibi ? 1 : 0);
    text.remove_prefix(in_hex ? 2 : 0);
    std::uint64_t value = 0;
    const char* const last = std::to_address(text.end());
    const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value, in_hex ? 16 : 10);
    constexpr std::uint64_t largest = std::uint64_t{1} << 40U;
    if (error != std::errc() || end != last) {
        return std::nullopt;
    }
    return static_cast<std::int64_t>(std::min(value, largest)) * (in_kibi ? 1024 : 1);
}

std::optional<bool> parse_config_boolean(std::string_view text) {
    if (is_one_of(text, {"yes", "up", "true", "1"})) {
        return true;
    }
    return is_one_of(text, {"no", "down", "false", "0"}) ? std::optional(false) : std::nullopt;
}

std::optional<std::int64_t> parse_resource_count(std::string_view text) {
    const std::optional<std::int64_t> count = parse_gres_count(text);
    return count ? std::optional(std::min(*count, largest_gres_count)) : std::nullopt;
}

std::vector<DeclaredGres> read_declared_gres(const ConfigParser& parser, std::string_view list) {
    std::vector<DeclaredGres> entries;
    for (const std::string_view item : split_outside_brackets(list, ',')) {
        if (!item.empty()) {
            entries.push_back(read_declared_item(parser, item));
        }
    }
    return entries;
}

bool has_form(std::string_view value, ValueForm form) {
    switch (form) {
    case ValueForm::number: return parse_config_number(value).has_value();
    case ValueForm::boolean: return parse_config_boolean(value).has_value();
    case ValueForm::node_state:
        return starts_with_one_of(
            value, {"UNKNOWN", "IDLE", "DOWN", "DRAIN", "FAIL", "CLOUD", "FUTURE", "EXTERNAL", "ALLOCATED", "MIXED"});
    case ValueForm::partition_state: return starts_with_one_of(value, {"UP", "DOWN", "DRAIN", "INACTIVE"});
    case ValueForm::over_subscribe:
        return is_one_of(value, {"NO", "EXCLUSIVE"}) || starts_with_one_of(value, {"YES", "FORCE"});
    case ValueForm::tres_list: return std::ranges::all_of(split(value, ','), is_tres);
    case ValueForm::any: break;
    }
    return true;
}

}  // namespace gresly
