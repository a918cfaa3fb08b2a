#pragma once

#include "gresly/queue/site/site.hpp"

namespace gresly {

enum class NodeLoad : std::uint8_t { idle, mixed, allocated, drained };

/// A site, with what its running jobs hold.
class SiteUsage {
public:
    SiteUsage(const Site& site, const std::vector<JobRecord>& active);

    [[nodiscard]] const Site& site() const { return site_; }
    /// All that is held on a node.
    [[nodiscard]] const NodeGrant& held_on(std::size_t node) const { return held_[node]; }
    [[nodiscard]] NodeLoad load_of(std::size_t node) const;

private:
    const Site& site_;
    std::vector<NodeGrant> held_;
};

/// "mixed".
std::string_view name_of(NodeLoad load);
/// "mix".
std::string_view short_name_of(NodeLoad load);
/// "up".
std::string_view name_of(Partition::State state);
std::string node_list_of(const Cluster& cluster, const std::vector<std::size_t>& nodes);
std::string features_of(const NodeKind& kind);

}  // namespace gresly
