#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace gresly {

/// Finds the lines that a terminal broke at its last column, wherever in a word that fell.
class TerminalWrap {
public:
    explicit TerminalWrap(std::span<const std::string_view> lines);

    [[nodiscard]] bool goes_on(std::size_t line) const { return goes_on_[line]; }

private:
    std::vector<bool> goes_on_;
};

}  // namespace gresly
