#pragma once

#include "gresly/base/text.hpp"
#include "support/evidence.hpp"
#include "support/nodes.hpp"

#include <gmock/gmock.h>

namespace gresly {

/// Each problem as "rule file:line". After "=>" stand the lines that the fixes write, with "?" if they are not safe.
/// Fixes that leave a problem fail the test.
inline std::string verdict(const Files& files, std::string_view release = "24.11") {
    const CheckResult checked = check(files, release);
    const Files fixed = checked.fixed();
    if (fixed == files) {
        return join(checked.problems(), ", ");
    }
    EXPECT_THAT(check(fixed, release).problems(), testing::IsEmpty());
    std::vector<std::string> written;
    for (const auto& [path, text] : fixed) {
        const std::vector<std::string_view> old =
            split_lines(files.contains(path) ? files.at(path) : std::string_view());
        for (const std::string_view line : split_lines(text)) {
            if (std::ranges::count(old, line) == 0) {
                written.push_back(replace_all(trim(line), " " + SampleNode().sizes, ""));
            }
        }
    }
    const bool is_safe = checked.fixed(FixChoice::safe_only) == fixed;
    return fmt::format("{} =>{} {}", join(checked.problems(), ", "), is_safe ? "" : "?",
                       written.empty() ? "(removed)" : join(written, "; "));
}

inline std::string verdict_on(const SampleNode& node, std::string_view release = "24.11") {
    return verdict(node.files(), release);
}

/// Whether the rule gives a note, and nothing gives a problem.
inline bool only_notes(std::string_view rule, const Files& files, std::string_view release = "24.11") {
    const CheckResult checked = check(files, release);
    return checked.problems().empty() && checked.find(rule) != nullptr;
}

}  // namespace gresly
