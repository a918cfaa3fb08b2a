#include "gresly/base/wording.hpp"
#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/examined_cluster.hpp"
#include "gresly/read/options/request.hpp"

#include <fmt/core.h>

#include <set>

namespace gresly {

namespace {

/// A default that grows with the job's GPUs, and the option that stands in for it.
struct PerGpuDefault {
    std::string_view key;
    std::string_view option;
    std::optional<Located<std::int64_t>> JobDefaults::* value;
};

constexpr std::array per_gpu_defaults{PerGpuDefault{"DefCpuPerGPU", "cpus-per-gpu", &JobDefaults::cpus_per_gpu},
                                      PerGpuDefault{"DefMemPerGPU", "mem-per-gpu", &JobDefaults::mem_per_gpu}};

bool starts(const ExaminedCluster& examined, const Partition& partition, const ClusterNode& node, std::size_t gpus,
            std::string_view option = "", std::int64_t value = 0) {
    Request request;
    request.set(make_option("partition", partition.name));
    request.set(make_option("nodelist", node.name));
    request.set(make_option("gres", fmt::format("gpu:{}", gpus)));
    if (!option.empty()) {
        request.set(make_option(std::string(option), std::to_string(value)));
    }
    return !examined.simulator.admit(request, "").admission.refusal;
}

std::optional<Finding> try_node(const ExaminedCluster& examined, const Partition& partition, std::size_t index) {
    const Cluster& cluster = examined.cluster();
    const ClusterNode& node = cluster.nodes[index];
    const std::size_t gpus = cluster.kind_of(index).gpus.or_empty().size();
    for (const auto& [key, option, member] : per_gpu_defaults) {
        const auto& setting = partition.defaults.*member ? partition.defaults.*member : cluster.defaults.*member;
        if (!setting || starts(examined, partition, node, gpus) ||
            !starts(examined, partition, node, gpus, option, 1)) {
            continue;
        }
        std::int64_t fits = 1;
        for (std::int64_t over = setting->value; over - fits > 1;) {
            const std::int64_t middle = fits + ((over - fits) / 2);
            (starts(examined, partition, node, gpus, option, middle) ? fits : over) = middle;
        }
        const bool takes_one = starts(examined, partition, node, 1);
        return Finding{.severity = takes_one ? Severity::note : Severity::warning,
                       .message = fmt::format(
                           "{}={} is more than {} has for {}, so such a job cannot run there unless it gives --{}", key,
                           setting->value, node.name,
                           takes_one ? fmt::format("each of its {} GPUs", gpus) : "a job of one GPU", option),
                       .at = {{setting->at, "the default"}, {node.at, "the node"}},
                       .fix = Fix{fmt::format("write {}={} for partition {}", key, fits, partition.name)}};
    }
    return std::nullopt;
}

std::optional<Finding> find_default_exceeding_node(const ExaminedCluster& examined) {
    const Cluster& cluster = examined.cluster();
    std::optional<Finding> note;
    for (const Partition& partition : cluster.partitions) {
        std::set<std::size_t> kinds;
        for (const std::size_t node : partition.nodes) {
            if (!cluster.nodes[node].up || cluster.kind_of(node).gpus.or_empty().empty() ||
                !kinds.insert(cluster.nodes[node].kind).second) {
                continue;
            }
            std::optional<Finding> finding = try_node(examined, partition, node);
            if (finding && is_problem(*finding)) {
                return finding;
            }
            note = note ? note : finding;
        }
    }
    return note;
}

const Check<ExaminedCluster> default_check{RuleId::default_exceeds_node, find_default_exceeding_node};

}  // namespace

}  // namespace gresly
