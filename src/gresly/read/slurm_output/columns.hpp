#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gresly {

/// What the cells of a column look like.
enum class CellShape : std::uint8_t { word, text, number, hosts, gres, node_state, job_state, job_id, time, avail };

struct TableColumn {
    /// scontrol's key for it. Empty for a column that gresly does not read.
    std::string_view key;
    CellShape shape = CellShape::word;
};

struct TableLayout {
    bool of_jobs = false;
    std::vector<TableColumn> columns;
};

/// The layout that these headings, or names of -O fields, stand for.
TableLayout layout_of_headings(std::span<const std::string_view> headings);
/// Tells the columns of a table with no headings from its rows. Nothing if it need not be Slurm's.
std::optional<TableLayout> layout_of_cells(std::span<const std::vector<std::string_view>> rows);
bool cell_fits(CellShape shape, std::string_view cell);

}  // namespace gresly
