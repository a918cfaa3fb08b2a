#pragma once

#include "gresly/report/plan_nodes.hpp"
#include "gresly/report/style.hpp"

#include <set>
#include <string>
#include <string_view>

namespace gresly {

inline constexpr std::size_t picture_width = 80;

/// Draws nodes as tables with a column for each GPU and a row for each rank.
class TablePainter {
public:
    TablePainter(const Cluster& cluster, Style style) : cluster_(cluster), style_(style) {}

    std::string paint(const NodeTable& table);
    /// A line that explains the marks used so far. Empty if there were none.
    [[nodiscard]] std::string legend() const;

private:
    const Cluster& cluster_;
    Style style_;
    std::set<std::string_view> marks_used_;
};

/// Cuts a text to a number of characters, with an ellipsis.
std::string shortened(std::string_view text, std::size_t most);
/// Breaks a text at blanks into lines of the picture's width. The first starts with `lead`, the others below its end.
std::string wrapped(std::string_view lead, std::string_view text);

}  // namespace gresly
