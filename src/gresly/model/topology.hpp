#pragma once

#include "gresly/base/span.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace gresly {

enum class TopologyKind : std::uint8_t { flat, tree, block };

/// A switch or a block.
struct TopologyUnit {
    Located<std::string> name;
    /// Those directly below it.
    Located<std::vector<std::string>> nodes;
    Located<std::vector<std::string>> switches;
};

/// As topology.conf, topology.yaml or `scontrol show topology` gives it.
struct TopologyListing {
    TopologyKind kind = TopologyKind::flat;
    std::vector<TopologyUnit> units;
    std::vector<std::int64_t> block_sizes;
    /// topology.yaml needs no TopologyPlugin.
    bool is_yaml = false;
    /// Where topology.yaml has one that gresly does not model, or more than one.
    Span unread;
    /// It is pasted, and may lack lines.
    bool is_excerpt = false;
};

/// The same by `Cluster::nodes`.
struct Topology {
    struct Group {
        /// All below it, ascending.
        std::vector<std::size_t> nodes;
        /// Zero for a leaf switch or a block.
        int level = 0;
    };

    TopologyKind kind = TopologyKind::flat;
    std::vector<Group> groups;
    /// Ascending, and never empty for blocks.
    std::vector<std::int64_t> block_sizes;
    Span at;
};

}  // namespace gresly
