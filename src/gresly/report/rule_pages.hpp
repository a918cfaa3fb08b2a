#pragma once

#include <span>
#include <string>
#include <string_view>

namespace gresly {

/// A page of docs/rules/, compiled in.
struct RulePage {
    std::string_view rule;
    std::string_view text;

    /// The paragraph under the title, on one line.
    [[nodiscard]] std::string summary() const;
};

/// In the order of their names. Defined in a source that the build writes.
std::span<const RulePage> rule_pages();

const RulePage* find_rule_page(std::string_view rule);

/// "no rule is named 'x'", with the nearest name if there is one.
std::string unknown_rule_message(std::string_view rule);

}  // namespace gresly
