#pragma once

#include "gresly/model/accounting.hpp"
#include "gresly/model/allocation.hpp"
#include "gresly/model/slurm_values.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

// What runs and waits on a cluster at one moment. The views lead into the evidence.

struct JobIdentity {
    /// Empty for what a node holds for jobs that are not shown.
    std::string_view id;
    std::string_view name;
    std::string_view user;
    std::string_view account;
    std::string_view qos;
    /// Of a pending job, perhaps a list.
    std::string_view partition;
    Span at;
};

struct RunningJob : JobIdentity {
    /// Nothing: it has no limit, or that is not shown.
    std::optional<Timestamp> ends;
    InUse holds;
    /// AllocTRES.
    std::string_view tres;
    /// --exclusive, or --exclusive=user.
    bool is_exclusive = false;
    bool excludes_other_users = false;
};

struct QueuedJob : JobIdentity {
    std::string reason;
    std::int64_t priority = 0;
    /// Of an array that waits as one record.
    std::int64_t count = 1;
    /// What Slurm's own backfill has planned for it.
    std::optional<Timestamp> planned_start;
    std::vector<std::size_t> planned_nodes;
    /// Those that it names, if it needs no others.
    std::vector<std::size_t> required_nodes;
    /// Its place among the evidence's records.
    std::size_t record = 0;

    /// Only nodes and other jobs keep it waiting.
    [[nodiscard]] bool competes() const { return reason == "Resources" || reason == "Priority" || reason == "None"; }
};

struct Workload {
    /// When the listings were made, if they tell.
    std::optional<Timestamp> now;
    std::vector<RunningJob> running;
    /// By falling priority.
    std::vector<QueuedJob> queued;
    /// Nodes that may run jobs, and of which it is not shown which GPUs those hold; and those of which that or their
    /// CPUs are not shown. Ascending.
    std::vector<std::size_t> unknown_gpus;
    std::vector<std::size_t> unknown_nodes;
    /// Some listing holds all jobs.
    bool shows_jobs = false;
};

enum class WaitCause : std::uint8_t {
    gpus,
    gpu_type,
    fragmentation,
    cpus,
    memory,
    exclusive,
    topology,
    reservation,
    nodes_out,
    priority,
    limit,
    dependency,
    hold,
    begin_time,
};

/// Why a job that can start some day does not start now.
struct Wait {
    WaitCause cause = WaitCause::gpus;
    /// Slurm's Reason.
    std::string reason;
    /// Those in the way.
    std::vector<std::string> jobs;
    /// Where it would run if they were not.
    std::vector<std::size_t> nodes;
    /// Idle GPUs: on the first of those nodes if CPUs, memory or an exclusive job are the cause, else on all that it
    /// may use.
    std::int64_t idle_gpus = 0;
    /// The CPUs or MB that are held on that first node, and that it has.
    std::int64_t held = 0;
    std::int64_t total = 0;
    std::optional<Breach> breach;
    /// The reservation, and when it or the job ahead is to start, if that is still to come.
    std::string reservation;
    std::optional<std::int64_t> minutes_until;
    /// What shows the obstacle.
    Span at;
};

/// As the JSON report names it: "gpu-type".
std::string_view name_of(WaitCause cause);

}  // namespace gresly
