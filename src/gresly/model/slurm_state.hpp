#pragma once

#include "gresly/base/indexes.hpp"
#include "gresly/model/accounting.hpp"
#include "gresly/model/cpu_layout.hpp"
#include "gresly/model/fact.hpp"
#include "gresly/model/slurm_values.hpp"
#include "gresly/model/topology.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the controller believes, as scontrol, sinfo, squeue and sacct show it.
namespace gresly {

/// One item of "gpu:a100:2(S:0-1),shard:8" or "gpu:a100:1(IDX:3)".
struct ReportedGres {
    std::string name;
    std::string type;
    std::int64_t count = 0;
    std::optional<Indexes> sockets;
    /// Which of them are in use.
    std::optional<Indexes> indexes;
    /// Of shards or MPS in use, how many on each GPU.
    std::vector<std::int64_t> on_devices;
    bool no_consume = false;
    Span at;
};

/// The values of a record by key. Keys are spelled as scontrol does, and looked up in any case.
struct ReportedValues {
    struct Entry {
        std::string key;
        Located<std::string> text;
    };
    std::vector<Entry> entries;

    /// Null if the key is not shown. "(null)" and "N/A" are kept as they are.
    [[nodiscard]] const Located<std::string>* find(std::string_view key) const;
    /// Empty if the key is not shown, or is shown as unset.
    [[nodiscard]] std::string_view text(std::string_view key) const;
    /// Takes over the other's values, in place of its own under the same keys.
    void update(const ReportedValues& newer);
};

struct ReportedNodeState {
    /// Drained or draining.
    bool drained = false;
    bool down = false;
    /// The controller refused its registration.
    bool invalid = false;
    bool not_responding = false;
    /// Jobs run on it.
    bool busy = false;
    /// They hold all of its CPUs.
    bool full = false;

    [[nodiscard]] bool takes_jobs() const { return !drained && !down && !invalid && !not_responding; }
    /// "drained", "down, not responding", "up".
    [[nodiscard]] std::string describe() const;
};

/// What a node is taken to be where no listing gives its state.
inline constexpr ReportedNodeState node_in_service{};

struct ReportedNode {
    /// Empty for a row of sinfo that names no nodes; `count` then says how many it stands for.
    std::string name;
    int count = 1;
    Span at;
    Fact<int> cpus;
    Fact<CpuLayout> layout;
    Fact<std::int64_t> memory_mb;
    /// MemSpecLimit, CoreSpecCount and CPUSpecList.
    std::int64_t specialised_mb = 0;
    int specialised_count = 0;
    Indexes specialised_cpus;
    /// RestrictedCoresPerGPU.
    int cores_kept_per_gpu = 0;
    Fact<int> allocated_cpus;
    Fact<std::int64_t> allocated_mb;
    /// The one user whose jobs it takes at present. Empty: any.
    std::string owner;
    /// sinfo marked the CPUs or the memory with "+": some nodes of the row have more.
    bool sizes_are_minimums = false;
    /// Absent for "(null)". Unknown if a narrow column cut it.
    Fact<std::vector<ReportedGres>> gres;
    Fact<std::vector<ReportedGres>> gres_used;
    Fact<std::vector<std::string>> features;
    Fact<int> weight;
    /// CfgTRES and AllocTRES.
    Fact<std::string> configured_tres;
    Fact<std::string> allocated_tres;
    /// Those that the evidence shows; there may be more.
    std::vector<std::string> partitions;
    Fact<ReportedNodeState> state;
    /// Without its "[user@time]". `sinfo -R` cuts it at 20 characters.
    Fact<std::string> reason;
    /// Who set the Reason, and when. Empty: not shown.
    std::string reason_user;
    std::optional<Timestamp> reason_time;
    std::optional<Timestamp> boot_time;
    std::optional<Timestamp> slurmd_start_time;
    /// Of its slurmd: "24.11.5".
    Fact<std::string> version;

    /// A node that is powered down to save energy has a Reason, and takes jobs all the same.
    [[nodiscard]] bool is_out() const { return state.has_value() ? !state.value().takes_jobs() : reason.is_known(); }
    [[nodiscard]] bool may_have_gpus() const;
};

struct ReportedPartition {
    std::string name;
    Span at;
    Fact<bool> is_default;
    Fact<bool> is_up;
    /// `SlurmState::nodes` holds every node of it, named or not.
    bool all_nodes_shown = false;
    /// It holds at least one of each kind, as after `sinfo -o "%P %G"`.
    bool all_node_kinds_shown = false;
    /// As `scontrol show partition` gives them: MaxNodes, DefCpuPerGPU (from JobDefaults), TRES. sinfo's
    /// time limit is MaxTime.
    ReportedValues values;
};

/// What a job holds on each of some nodes, as `scontrol -d show job` gives it.
struct ReportedHolding {
    std::string hosts;
    /// The text counts CPUs, and JSON cores.
    Indexes cpus;
    Indexes cores;
    std::int64_t memory_mb = 0;
    std::vector<ReportedGres> gres;
};

struct ReportedReservation {
    Span at;
    /// As `scontrol show reservation` gives them.
    ReportedValues values;
};

struct ReportedJob {
    /// "7104", "7104_3" or "7104_[2-11]".
    std::string id;
    Span at;
    Fact<std::string> name;
    Fact<std::string> partition;
    /// In full: "PENDING", "RUNNING".
    Fact<std::string> state;
    /// "Resources". Absent for "None".
    Fact<std::string> reason;
    /// Where it runs.
    Fact<std::vector<std::string>> nodes;
    std::vector<ReportedHolding> holdings;
    /// As `scontrol show job` gives them: NumNodes, NumCPUs, NumTasks, CPUs/Task, TresPerNode, TresPerJob,
    /// TresPerTask, TresPerSocket, ReqTRES, AllocTRES, MinMemoryNode, Features, OverSubscribe, Command.
    ReportedValues values;
};

struct SlurmState {
    /// One entry a node, in the order first shown.
    std::vector<ReportedNode> nodes;
    std::vector<ReportedPartition> partitions;
    /// No filter such as `sinfo -p` or `| grep` is known to have hidden a partition.
    bool all_partitions_shown = false;
    std::vector<ReportedJob> jobs;
    /// Some listing is of all jobs, or of all reservations, even if it holds none.
    bool all_jobs_shown = false;
    bool all_reservations_shown = false;
    std::vector<ReportedReservation> reservations;
    /// Never null.
    std::shared_ptr<const AccountListing> accounts = std::make_shared<const AccountListing>();
    /// The running controller's, or else the file's.
    TopologyListing topology;
    TopologyListing topology_file;
    /// When `scontrol show config` or a JSON listing was made.
    std::optional<Timestamp> shown_at;
    /// From `scontrol show config`, which is often filtered: a missing key is unknown.
    ReportedValues settings;
    /// Of the controller: "24.11.5".
    Fact<std::string> version;
};

/// One of the ways in which Slurm prints "nothing".
bool is_shown_as_none(std::string_view text);

/// How many of a resource a list holds, over all its types.
std::int64_t count_shown(const std::vector<ReportedGres>& list, std::string_view name);

/// One item of "cpu=8,mem=64G,gres/gpu=2", with memory in MB. Zero if the list lacks it.
std::int64_t tres_count(std::string_view list, std::string_view name);

}  // namespace gresly
