#pragma once

#include "gresly/engine/job/admit.hpp"
#include "gresly/engine/job/messages.hpp"
#include "gresly/engine/job/step.hpp"
#include "gresly/engine/job/variables.hpp"
#include "gresly/read/options/request.hpp"
#include "support/words.hpp"

#include <fmt/core.h>

#include <string>
#include <vector>

namespace gresly {

/// The GPUs are spread evenly over the sockets, and tied to them as by Cores=.
inline NodeKind gpu_node(CpuLayout layout, int gpus, const std::string& type = "a100") {
    std::vector<Device> devices;
    devices.reserve(gpus);
    for (int index = 0; index < gpus; ++index) {
        devices.push_back({.type = type, .sockets = {index * layout.sockets / gpus}});
    }
    return {.layout = Fact<CpuLayout>::known(layout, {}),
            .memory_mb = Fact<std::int64_t>::known(256000, {}),
            .gpus = Fact<std::vector<Device>>::known(std::move(devices), {}),
            .features = Fact<std::vector<std::string>>::known({type}, {})};
}

/// Nodes n1, n2 and so on, each of the kind with that index, in one partition with a limit of a day.
inline Cluster cluster_of(std::vector<NodeKind> kinds, const std::vector<std::size_t>& kind_of_node) {
    Cluster cluster{.kinds = std::move(kinds),
                    .partitions = {{.name = "gpu", .is_default = true, .max_minutes = Located<std::int64_t>{1440}}},
                    .gres = {.types = Fact<std::vector<std::string>>::known({"gpu", "shard"}, {})},
                    .defaults = {.mem_per_cpu = Located<std::int64_t>{4000}}};
    for (const std::size_t kind : kind_of_node) {
        cluster.partitions[0].nodes.push_back(cluster.nodes.size());
        cluster.nodes.push_back({fmt::format("n{}", cluster.nodes.size() + 1), kind});
    }
    return cluster;
}

/// The conformance corpus's "a100": three nodes with two sockets of eight cores, and four GPUs.
inline Cluster three_quads() {
    return cluster_of({gpu_node({2, 8, 1}, 4)}, {0, 0, 0});
}

/// One sbatch command, with answers as text.
struct Trial {
    explicit Trial(std::string_view options, Cluster site = three_quads(), Series series = Series::v24_11)
        : cluster(std::move(site)), release(series),
          admission(admit(read_request(SlurmCommand::sbatch, arguments_of(options)), cluster, release)) {}
    Trial(std::string_view options, Series series) : Trial(options, three_quads(), series) {}

    /// "n1:0-3 n2:0" for each node's GPUs, or else the verdict and Slurm's last words.
    [[nodiscard]] std::string fate() const {
        if (admission.refusal) {
            const std::string message = slurm_message(*admission.refusal, SlurmCommand::sbatch, release);
            const std::size_t colon = message.rfind(": ");
            return fmt::format("{}: {}", name_of(admission.verdict()),
                               message.substr(colon == std::string::npos ? 0 : colon + 2));
        }
        std::vector<std::string> nodes;
        nodes.reserve(admission.job.allocation.nodes.size());
        for (const NodeGrant& grant : admission.job.allocation.nodes) {
            nodes.push_back(cluster.nodes[grant.node].name + ":" + format_indexes(grant.gpus));
        }
        return join(nodes, " ");
    }

    [[nodiscard]] Environment environment() const { return job_environment(admission.job, cluster, release); }

    [[nodiscard]] Step step(std::string_view options = "", const InUse& other_steps = {}) const {
        return bind_step(read_request(SlurmCommand::srun, arguments_of(options), environment()), admission.job, cluster,
                         release, other_steps);
    }

    /// "n1:0,1 n1:2,3": each rank's node and CUDA_VISIBLE_DEVICES.
    [[nodiscard]] std::string ranks(std::string_view options = "") const {
        std::vector<std::string> seen;
        for (const Rank& rank : step(options).ranks) {
            seen.push_back(cluster.nodes[rank.node].name + ":" + rank.visible_devices.value_or("unset"));
        }
        return join(seen, " ");
    }

    Cluster cluster;
    Release release;
    Admission admission;
};

}  // namespace gresly
