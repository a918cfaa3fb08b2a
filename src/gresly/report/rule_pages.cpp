#include "gresly/report/rule_pages.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {

std::string RulePage::summary() const {
    const std::string_view body = trim(text.substr(text.find('\n')));
    return replace_all(body.substr(0, body.find("\n\n")), "\n", " ");
}

const RulePage* find_rule_page(std::string_view rule) {
    const std::span<const RulePage> pages = rule_pages();
    const auto found = std::ranges::find(pages, rule, &RulePage::rule);
    return found == pages.end() ? nullptr : &*found;
}

std::string unknown_rule_message(std::string_view rule) {
    std::vector<std::string_view> names;
    std::ranges::transform(rule_pages(), std::back_inserter(names), &RulePage::rule);
    const auto nearest = nearest_word(rule, names);
    return fmt::format("no rule is named '{}'; {}", rule,
                       nearest ? fmt::format("did you mean '{}'?", *nearest) : "'gresly explain' lists them");
}

}  // namespace gresly
