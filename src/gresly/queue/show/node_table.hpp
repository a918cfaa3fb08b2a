#pragma once

#include "gresly/queue/show/node_view.hpp"
#include "gresly/queue/show/table.hpp"

#include <functional>

namespace gresly {

struct NodeListing {
    TableFormat format;
    bool has_titles = true;
    /// Else nodes that look alike share a row.
    bool is_by_node = false;
    std::function<bool(const Partition&, std::size_t node)> includes;
};

/// sinfo's output.
Result<std::string> format_nodes(const SiteUsage& usage, const NodeListing& listing);

}  // namespace gresly
