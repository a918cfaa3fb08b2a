#include "gresly/model/slurm_state.hpp"

#include "gresly/base/text.hpp"
#include "gresly/model/slurm_values.hpp"

#include <algorithm>
#include <unordered_set>

namespace gresly {

const Located<std::string>* ReportedValues::find(std::string_view key) const {
    const auto found = std::ranges::find_if(entries, [key](const Entry& entry) {
        return entry.key.size() == key.size() && to_lower(entry.key.back()) == to_lower(key.back()) &&
               equal_ignoring_case(entry.key, key);
    });
    return found == entries.end() ? nullptr : &found->text;
}

std::string_view ReportedValues::text(std::string_view key) const {
    const Located<std::string>* const found = find(key);
    return found == nullptr || is_shown_as_none(found->value) ? std::string_view() : found->value;
}

bool is_shown_as_none(std::string_view text) {
    return text.empty() || text == "(null)" || equal_ignoring_case(text, "n/a") || equal_ignoring_case(text, "none");
}

void ReportedValues::update(const ReportedValues& newer) {
    // Slurm has some 300 settings; the bound keeps many small updates linear.
    constexpr std::size_t most_keys = 1000;
    if (entries.size() > most_keys) {
        return;
    }
    std::unordered_set<std::string> replaced;
    for (const Entry& entry : newer.entries) {
        replaced.insert(to_lower(entry.key));
    }
    std::erase_if(entries, [&](const Entry& entry) { return replaced.contains(to_lower(entry.key)); });
    entries.insert(entries.end(), newer.entries.begin(), newer.entries.end());
}

std::int64_t count_shown(const std::vector<ReportedGres>& list, std::string_view name) {
    std::int64_t total = 0;
    for (const ReportedGres& gres : list) {
        total += gres.name == name ? gres.count : 0;
    }
    return total;
}

std::int64_t tres_count(std::string_view list, std::string_view name) {
    for (const std::string_view item : split(list, ',')) {
        if (item.starts_with(name) && item.substr(name.size()).starts_with('=')) {
            return parse_tres_count(name, item.substr(name.size() + 1)).value_or(0);
        }
    }
    return 0;
}

std::string ReportedNodeState::describe() const {
    std::vector<std::string> words;
    if (down) {
        words.emplace_back("down");
    }
    if (invalid) {
        words.emplace_back("invalid");
    } else if (drained) {
        words.emplace_back(busy ? "draining" : "drained");
    }
    if (not_responding) {
        words.emplace_back("not responding");
    }
    return words.empty() ? "up" : join(words, ", ");
}

bool ReportedNode::may_have_gpus() const {
    return gres.is_unknown() || count_shown(gres.or_empty(), "gpu") > 0;
}

}  // namespace gresly
