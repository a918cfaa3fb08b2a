#pragma once

#include "gresly/base/indexes.hpp"
#include "gresly/model/cluster.hpp"
#include "gresly/model/refusal.hpp"
#include "gresly/model/resource_request.hpp"
#include "gresly/model/unchecked.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gresly {

/// Shards or MPS on one GPU.
struct DeviceShare {
    /// "shard" or "mps".
    std::string name;
    int device = 0;
    std::int64_t count = 0;

    bool operator==(const DeviceShare&) const = default;
};

/// What a job or step holds on one node.
struct NodeGrant {
    /// In `Cluster::nodes`.
    std::size_t node = 0;
    int tasks = 0;
    /// In Slurm's numbering, where the threads of a core are adjacent.
    Indexes cpus;
    /// Zero where memory is not scheduled or not known.
    std::int64_t memory_mb = 0;
    /// Whole GPUs, by Slurm's index.
    Indexes gpus;
    std::vector<DeviceShare> shares;
    std::vector<CountedGres> other_gres;
    /// It keeps other jobs off the whole node.
    bool closes_node = false;

    bool operator==(const NodeGrant&) const = default;
};

/// What running jobs hold, or a job's running steps. A node may appear many times.
using InUse = std::vector<NodeGrant>;

struct Allocation {
    std::string partition;
    /// The batch script runs on the first.
    std::vector<NodeGrant> nodes;
    /// `unlimited_minutes` for no limit.
    std::int64_t minutes = 0;
};

/// A job that has its resources.
struct Job {
    Request request;
    ResourceRequest resources;
    Allocation allocation;
};

/// Where a job goes if no partition is named or shown.
inline constexpr std::string_view stand_in_partition = "default";

/// Whether neither the request nor the evidence names the partition that the job was given.
inline bool runs_in_stand_in_partition(const Job& job, const Cluster& cluster) {
    const auto found = std::ranges::find(cluster.partitions, job.allocation.partition, &Partition::name);
    return job.resources.partitions.empty() && found != cluster.partitions.end() && found->name == stand_in_partition &&
           !found->at.has_source();
}

/// A job's fate on the idle cluster.
struct Admission {
    /// `resources` is set unless the command itself refused; `allocation` only if there is no refusal.
    Job job;
    std::optional<Refusal> refusal;
    std::vector<Notice> notices;
    /// Of a heterogeneous job, those of the parts after the first.
    std::vector<Allocation> other_parts;
    /// Limits and rules of access that the evidence is too thin to apply.
    std::vector<Unchecked> unchecked;

    [[nodiscard]] Verdict verdict() const { return refusal ? refusal->verdict() : Verdict::starts; }
};

/// One task of a step.
struct Rank {
    int rank = 0;
    /// In `Step::nodes`.
    std::size_t step_node = 0;
    /// In `Cluster::nodes`.
    std::size_t node = 0;
    int local_id = 0;
    /// Empty: unbound.
    Indexes cpus;
    /// The GPUs that it is given, whole or shared, by Slurm's index.
    Indexes gpus;
    /// Under ConstrainDevices, the only GPUs that it can open.
    std::optional<Indexes> can_open;
    /// CUDA_VISIBLE_DEVICES and its siblings. Nothing: unset.
    std::optional<std::string> visible_devices;
};

/// What one srun does inside a job.
struct Step {
    ResourceRequest resources;
    std::optional<Refusal> refusal;
    std::vector<Notice> notices;
    /// These two are empty if it is refused.
    std::vector<NodeGrant> nodes;
    std::vector<Rank> ranks;
    /// The option that gives each task its own GPUs (--gpu-bind, --gpus-per-task, ...), if one does.
    std::optional<GivenOption> binding;

    [[nodiscard]] Verdict verdict() const { return refusal ? refusal->verdict() : Verdict::starts; }
};

}  // namespace gresly
