#pragma once

#include "gresly/base/indexes.hpp"
#include "gresly/model/config.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gresly::node_boot {

/// Devices or units of one type, as the controller knows them.
struct GresItem {
    std::string type;
    std::uint64_t count = 0;
    Indexes sockets;
};

/// Adds "gpu:a100:2(S:0),gpu:v100:2(S:1)" to a node's Gres, with the items of each type added up.
void append_gres(std::string& text, std::string_view name, std::span<const GresItem> items, bool no_consume);

/// The entries of a line's `Gres=` that have one of the names. The controller shows them until it has some to count.
std::string gres_as_written(const NodeLine* line, std::span<const std::string> names);

}  // namespace gresly::node_boot
