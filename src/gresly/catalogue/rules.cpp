#include "gresly/catalogue/rules.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {

std::string Rule::summary() const {
    const std::string_view body = trim(page.substr(page.find('\n')));
    return replace_all(body.substr(0, body.find("\n\n")), "\n", " ");
}

const Rule& rule_of(RuleId id) {
    return all_rules()[static_cast<std::size_t>(id)];
}

std::string_view name_of(RuleId id) {
    return rule_of(id).name;
}

const Rule* find_rule(std::string_view name) {
    const std::span<const Rule> rules = all_rules();
    const auto found = std::ranges::find(rules, name, &Rule::name);
    return found == rules.end() ? nullptr : &*found;
}

std::string unknown_rule_message(std::string_view name) {
    std::vector<std::string_view> names;
    std::ranges::transform(all_rules(), std::back_inserter(names), &Rule::name);
    const auto nearest = nearest_word(name, names);
    return fmt::format("no rule is named '{}'; {}", name,
                       nearest ? fmt::format("did you mean '{}'?", *nearest) : "'gresly explain' lists them");
}

}  // namespace gresly
