#include "gresly/base/hostlist.hpp"
#include "gresly/base/text.hpp"
#include "gresly/queue/commands/flags.hpp"
#include "gresly/queue/show/node_table.hpp"

#include <set>

namespace gresly {
namespace {

constexpr auto sinfo_flags = std::to_array<Flag>({
    {"all", 'a', Flag::Value::none, "ALL"},
    {"exact", 'e'},
    {"format", 'o', Flag::Value::required, "FORMAT", "Format summarize Node list-reasons"},
    {"Format", 'O', Flag::Value::required},
    {"list-reasons", 'R'},
    {"local", '\0', Flag::Value::none, "LOCAL"},
    {"long", 'l'},
    {"noconvert"},
    {"Node", 'N'},
    {"nodes", 'n', Flag::Value::required},
    {"noheader", 'h'},
    {"partition", 'p', Flag::Value::required, "PARTITION"},
    {"responding", 'r'},
    {"states", 't', Flag::Value::required},
    {"summarize", 's'},
});

std::string usual_sinfo_format(const Flags& flags, const Cluster& cluster) {
    std::size_t partition_width = std::string_view("PARTITION").size();
    std::size_t node_width = std::string_view("NODELIST ").size();
    for (const Partition& partition : cluster.partitions) {
        partition_width = std::max(partition_width, partition.name.size() + (partition.is_default ? 1 : 0));
    }
    for (const ClusterNode& node : cluster.nodes) {
        node_width = std::max(node_width, node.name.size());
    }
    if (flags.has("list-reasons")) {
        return "%20E %9u %19H %N";
    }
    if (flags.has("summarize")) {
        return fmt::format("%{}P %.5a %.10l %.16F %N", partition_width);
    }
    if (flags.has("Node")) {
        return fmt::format("%{}N %.6D %.{}P {}", node_width, partition_width,
                           flags.has("long") ? "%.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%6t");
    }
    return fmt::format("%{}P %.5a %.10l {} %N", partition_width,
                       flags.has("long") ? "%.10s %.4r %.8h %.10g %.6D %.11T %.11i" : "%.6D %.6t");
}

bool is_in_listed_state(const Flags& flags, NodeLoad load) {
    if (flags.has("list-reasons")) {
        return load == NodeLoad::drained;
    }
    return !flags.has("states") || std::ranges::any_of(flags.list("states"), [&](const std::string& state) {
        return equal_ignoring_case(state, name_of(load)) || equal_ignoring_case(state, short_name_of(load));
    });
}

Result<int> list_nodes(const QueueCall& call, const Flags& flags) {
    const auto site = call.queue.site();
    const auto names = flags.has("nodes") ? expand_hostlist(flags.value("nodes")) : std::vector<std::string>();
    std::vector<JobRecord> active;
    const Result<> read = call.queue.store().read([&] { active = call.queue.store().active_jobs(); });
    if (const Error* error = first_error(site, names, read)) {
        return tl::unexpected(*error);
    }
    const Cluster& cluster = (*site)->cluster;
    const SiteUsage usage(**site, active);
    const std::set<std::string> named(names->begin(), names->end());
    const NodeListing listing{
        .format = flags.table_format(usual_sinfo_format(flags, cluster)),
        .has_titles = !flags.has("noheader"),
        .is_by_node = flags.has("Node"),
        .includes =
            [&](const Partition& partition, std::size_t node) {
                return flags.admits("partition", partition.name) && is_in_listed_state(flags, usage.load_of(node)) &&
                       (named.empty() || named.contains(cluster.nodes[node].name));
            },
    };
    return format_nodes(usage, listing).and_then([&](const std::string& text) {
        return print_output(listing_preamble(flags) + text);
    });
}

}  // namespace

Result<int> run_sinfo(const QueueCall& call) {
    return with_flags(call, sinfo_flags, list_nodes);
}

}  // namespace gresly
