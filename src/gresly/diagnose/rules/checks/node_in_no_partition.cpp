#include "gresly/base/hostlist.hpp"
#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/examined_cluster.hpp"

#include <fmt/core.h>

namespace gresly {

namespace {

std::optional<Finding> find_node_in_no_partition(const ExaminedCluster& examined) {
    const Cluster& cluster = examined.cluster();
    const SlurmConf& conf = *examined.context.cluster.config.controller.slurm;
    if (!cluster.complete || !conf.is_complete()) {
        return std::nullopt;
    }
    std::vector<bool> is_member(cluster.nodes.size());
    for (const Partition& partition : cluster.partitions) {
        for (const std::size_t node : partition.nodes) {
            is_member[node] = true;
        }
    }
    Finding finding{.severity = Severity::warning, .predicts = {SymptomKind::configuration_unavailable}};
    for (std::size_t node = 0; node < cluster.nodes.size(); ++node) {
        if (!is_member[node] && cluster.nodes[node].up && !cluster.kind_of(node).gpus.or_empty().empty()) {
            finding.nodes.push_back(cluster.nodes[node].name);
            if (finding.at.empty()) {
                finding.at = {{cluster.nodes[node].at, "defined here"},
                              {conf.partitions.back().at, "the last partition"}};
            }
        }
    }
    if (finding.nodes.empty()) {
        return std::nullopt;
    }
    const std::string names = fold_hosts(finding.nodes);
    finding.message = fmt::format("no partition has {}, so no job can use the GPUs there", names);
    finding.fix = Fix{fmt::format("add {} to a partition's Nodes=", names)};
    if (examined.context.cluster.slurm.partitions.empty()) {
        finding.assume("no partition was made or changed with scontrol");
    }
    return finding;
}

const Check<ExaminedCluster> partition_check{RuleId::node_in_no_partition, find_node_in_no_partition};

}  // namespace

}  // namespace gresly
