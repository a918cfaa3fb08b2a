#pragma once

#include <re2/re2.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace gresly {

/// What a pattern matched and its first groups, as views into the text. A group that took no part is empty.
using Groups = std::array<std::string_view, 8>;

/// A regular expression over bytes, so that invalid UTF-8 hides nothing. Make it a function's static constant.
class Pattern {
public:
    explicit Pattern(std::string_view expression) : expression_(expression) {}

    [[nodiscard]] bool occurs_in(std::string_view text) const;
    /// The leftmost match.
    [[nodiscard]] std::optional<Groups> find(std::string_view text) const;
    /// The first group of the leftmost match; empty if there is none.
    [[nodiscard]] std::string_view group_in(std::string_view text) const;

private:
    /// On first use: compiling takes longer than most runs spend matching, and many patterns are never reached.
    [[nodiscard]] const RE2& compiled() const;

    std::string expression_;
    mutable std::optional<RE2> compiled_;
};

}  // namespace gresly
