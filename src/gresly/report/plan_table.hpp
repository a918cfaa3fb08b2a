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
    /// Unless `faults_are_found`, a row's trouble rests on a guess, and is drawn as a question.
    TablePainter(const Cluster& cluster, Style style, bool faults_are_found)
        : cluster_(cluster), style_(style), faults_are_found_(faults_are_found) {}

    std::string paint(const NodeTable& table);
    /// A line that explains the marks used so far. Empty if there were none.
    [[nodiscard]] std::string legend() const;

private:
    const Cluster& cluster_;
    Style style_;
    bool faults_are_found_;
    std::set<std::string_view> marks_used_;
};

/// Cuts a text to a number of characters, with an ellipsis.
std::string shortened(std::string_view text, std::size_t most);
/// Breaks a text at blanks into lines of the picture's width. The first starts with `lead`, the others below its end.
std::string wrapped(std::string_view lead, std::string_view text);

}  // namespace gresly
