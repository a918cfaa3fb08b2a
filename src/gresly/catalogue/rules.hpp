#pragma once

#include "gresly/catalogue/rule_id.hpp"

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gresly {

/// A rule, as its page in docs/rules/ defines it. The build makes `RuleId` and the table from those pages.
struct Rule {
    RuleId id;
    /// Part of the public interface.
    std::string_view name;
    /// For a narrower rule, the kind of fault that it is a case of.
    std::optional<RuleId> kind;
    std::string_view page;

    /// The page's first paragraph, on one line.
    [[nodiscard]] std::string summary() const;
};

/// In the order of `RuleId`, which is by name.
std::span<const Rule> all_rules();

const Rule& rule_of(RuleId id);
std::string_view name_of(RuleId id);

/// Null if there is none.
const Rule* find_rule(std::string_view name);

/// Suggests the rule that was meant.
std::string unknown_rule_message(std::string_view name);

}  // namespace gresly
