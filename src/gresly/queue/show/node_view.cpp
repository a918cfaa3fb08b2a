#include "gresly/queue/show/node_view.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/base/text.hpp"
#include "gresly/queue/show/values.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

template <typename T> void add_all(std::vector<T>& all, const std::vector<T>& more) {
    all.insert(all.end(), more.begin(), more.end());
}

}  // namespace

SiteUsage::SiteUsage(const Site& site, const std::vector<JobRecord>& active)
    : site_(site), held_(site.cluster.nodes.size()) {
    for (const JobRecord& job : active) {
        for (const NodeGrant& grant : site.numbered(job.grants)) {
            NodeGrant& held = held_[grant.node];
            held.memory_mb += grant.memory_mb;
            add_all(held.cpus, grant.cpus);
            add_all(held.gpus, grant.gpus);
            add_all(held.shares, grant.shares);
            add_all(held.other_gres, grant.other_gres);
            std::ranges::sort(held.gpus);
        }
    }
}

NodeLoad SiteUsage::load_of(std::size_t node) const {
    const std::vector<int>& cpus = held_[node].cpus;
    if (!site_.cluster.nodes[node].up) {
        return NodeLoad::drained;
    }
    if (cpus.empty()) {
        return NodeLoad::idle;
    }
    return std::ssize(cpus) < cpu_count(site_.cluster.kind_of(node)) ? NodeLoad::mixed : NodeLoad::allocated;
}

std::string_view name_of(NodeLoad load) {
    return std::array{"idle", "mixed", "allocated", "drained"}.at(static_cast<std::size_t>(load));
}

std::string_view short_name_of(NodeLoad load) {
    return std::array{"idle", "mix", "alloc", "drain"}.at(static_cast<std::size_t>(load));
}

std::string_view name_of(Partition::State state) {
    return std::array{"up", "down", "drain", "inactive"}.at(static_cast<std::size_t>(state));
}

std::string node_list_of(const Cluster& cluster, const std::vector<std::size_t>& nodes) {
    std::vector<std::string> names;
    names.reserve(nodes.size());
    for (const std::size_t node : nodes) {
        names.push_back(cluster.nodes[node].name);
    }
    return compress_hostlist(names);
}

std::string features_of(const NodeKind& kind) {
    return or_null(join(kind.features.or_empty(), ","));
}

}  // namespace gresly
