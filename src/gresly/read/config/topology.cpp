#include "gresly/read/config/topology.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/config/lines.hpp"
#include "gresly/read/front_ends/yaml.hpp"

#include <algorithm>

namespace gresly {
namespace {

/// Expands lists until they hold more names than any cluster has.
class NameBudget {
public:
    Located<std::vector<std::string>> expand(std::string_view list, Span at) {
        spent_ += count_hosts(list).value_or(0);
        constexpr std::size_t most_levels = 8;
        return {spent_ > most_levels * limits::hosts ? std::vector<std::string>()
                                                     : expand_hostlist(list).value_or(std::vector<std::string>()),
                at};
    }

private:
    std::uint64_t spent_ = 0;
};

void add_block_sizes(std::string_view list, TopologyListing& topology) {
    for (const std::string_view text : split(list, ',')) {
        if (const int size = parse_integer(text).value_or(0);
            size > 0 && std::ranges::count(topology.block_sizes, size) == 0) {
            topology.block_sizes.insert(std::ranges::upper_bound(topology.block_sizes, size), size);
        }
    }
}

}  // namespace

TopologyListing read_topology_conf(SourceView source) {
    TopologyListing topology;
    NameBudget budget;
    for (ConfigLines lines(source, true); lines.next();) {
        std::string_view rest = lines.text();
        bool is_unit = false;
        while (const std::optional<Pair> pair = take_pair(rest)) {
            const std::string key = to_lower(pair->key);
            const Span at = lines.span_of(pair->value);
            if (key == "switchname" || key == "blockname") {
                topology.kind = key == "switchname" ? TopologyKind::tree : TopologyKind::block;
                topology.units.push_back({.name = {std::string(pair->value), at}});
                is_unit = true;
            } else if (is_unit && (key == "nodes" || key == "switches")) {
                (key == "nodes" ? topology.units.back().nodes : topology.units.back().switches) =
                    budget.expand(pair->value, at);
            } else if (key == "blocksizes" || key == "blocksize") {
                add_block_sizes(pair->value, topology);
            } else if (key.empty() && equal_ignoring_case(pair->whole, "include")) {
                topology.unread = lines.span_of(pair->whole);
            }
        }
    }
    return topology;
}

TopologyListing read_topology_yaml(SourceView source) {
    TopologyListing topology{.is_yaml = true, .unread = Span::whole_file(source.id)};
    const Result<Datum> root = read_yaml(source);
    if (!root || root->items.empty()) {
        return topology;
    }
    const auto marked =
        std::ranges::find_if(root->items, [](const Datum& each) { return each["cluster_default"].text == "true"; });
    const Datum& chosen = marked == root->items.end() ? root->items.front() : *marked;
    NameBudget budget;
    const bool is_tree = static_cast<bool>(chosen["tree"]);
    for (const Datum& unit : (is_tree ? chosen["tree"]["switches"] : chosen["block"]["blocks"]).items) {
        const Datum& name = unit[is_tree ? "switch" : "block"];
        topology.kind = is_tree ? TopologyKind::tree : TopologyKind::block;
        topology.units.push_back({{name.text, name.at},
                                  budget.expand(unit["nodes"].text, unit["nodes"].at),
                                  budget.expand(unit["children"].text, unit["children"].at)});
    }
    for (const Datum& size : chosen["block"]["block_sizes"].items) {
        add_block_sizes(size.text, topology);
    }
    // Nodes and partitions that name another are listed where they do.
    if (!topology.units.empty() || chosen["flat"]) {
        topology.unread = {};
    }
    return topology;
}

bool is_shown_topology(std::string_view line) {
    return (trim(line).starts_with("SwitchName=") && contains(line, " Level=")) ||
           (trim(line).starts_with("BlockName=") && contains(line, " BlockIndex="));
}

bool looks_like_topology_file(std::string_view text, std::string_view name) {
    if (base_name(name) == "topology.conf" || base_name(name) == "topology.yaml") {
        return true;
    }
    SourceView sample;
    sample.text = text.substr(0, 4096);
    ConfigLines lines(sample, true);
    const std::string_view first = lines.next() ? trim(lines.text()) : "";
    return (starts_with_ignoring_case(first, "SwitchName=") || starts_with_ignoring_case(first, "BlockName=")) &&
           !is_shown_topology(first);
}

}  // namespace gresly
