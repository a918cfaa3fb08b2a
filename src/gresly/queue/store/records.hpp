#pragma once

#include "gresly/model/allocation.hpp"
#include "gresly/model/slurm_values.hpp"

#include "gresly/model/request.hpp"
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The rows of the queue's database; schema.cpp describes their columns.
namespace gresly {

using JobId = std::int64_t;

Timestamp current_time();

enum class JobState : std::uint8_t {
    pending,
    running,
    /// It is being ended, and still holds its resources.
    completing,
    completed,
    failed,
    cancelled,
    timeout,
    /// Its supervisor was killed, or the machine went down.
    node_fail,
};

/// "PENDING".
std::string_view name_of(JobState state);
/// "PD".
std::string_view short_name_of(JobState state);
/// By either name, in any case.
std::optional<JobState> job_state_named(std::string_view name);

/// What stands between a pending job and its start.
enum class WaitsFor : std::uint8_t {
    /// Only other jobs.
    turn,
    /// A hold or a dependency.
    condition,
    time,
    /// It cannot run on the cluster as that is.
    cluster,
};

/// How a process ended, and what it used.
struct Ending {
    int code = 0;
    int signal = 0;
    std::int64_t cpu_ms = 0;
    std::int64_t max_rss_kb = 0;

    [[nodiscard]] bool is_success() const { return code == 0 && signal == 0; }
    /// As a shell reports it.
    [[nodiscard]] int shell_status() const { return signal != 0 ? 128 + signal : code; }
};

/// A grant that outlives the cluster's numbering: `held.node` means nothing.
struct NamedGrant {
    std::string node;
    NodeGrant held;

    bool operator==(const NamedGrant&) const = default;
};
using NamedGrants = std::vector<NamedGrant>;

struct ResourceTotals {
    std::int64_t nodes = 0;
    std::int64_t tasks = 0;
    std::int64_t cpus = 0;
    std::int64_t memory_mb = 0;
    std::int64_t gpus = 0;
};

ResourceTotals totals_of(const NamedGrants& grants);
/// "gpu[01-02]".
std::string node_list_of(const NamedGrants& grants);

/// Among the options of a job that salloc made.
inline constexpr std::string_view salloc_option = "salloc";

struct SubmissionRecord {
    JobId id = 0;
    JobId last_job = 0;
    /// "gres=gpu:1", "hold=".
    std::vector<std::string> options;
    std::vector<std::string> command;
    std::string directory;
    Timestamp submitted = 0;
    ResourceTotals asked;

    /// The value of an option, by its long name.
    [[nodiscard]] std::optional<std::string_view> option(std::string_view name) const;
    /// Where its jobs run.
    [[nodiscard]] std::string work_directory() const;
    /// How many tasks of an array may run at once. Zero: all.
    [[nodiscard]] int throttle() const;
};

struct Payload {
    int umask = 0;
    std::vector<std::string> limits;
    std::vector<std::string> environment;
    std::string script;
};

struct JobRecord {
    JobId id = 0;
    std::shared_ptr<const SubmissionRecord> submission;
    std::optional<std::int64_t> array_index;
    bool attached = false;
    std::string name;
    std::string partition;
    std::optional<std::int64_t> minutes;
    JobState state = JobState::pending;
    std::string reason = "None";
    std::string note;
    bool held = false;
    /// Means something only while it is pending.
    WaitsFor waits_for = WaitsFor::turn;
    Timestamp not_before = 0;
    int restarts = 0;
    std::int64_t mark = 0;
    bool launched = false;
    std::optional<JobState> next_state;
    std::optional<Timestamp> started;
    std::optional<Timestamp> ended;
    Ending ending;
    NamedGrants grants;

    /// It holds resources.
    [[nodiscard]] bool is_active() const { return state == JobState::running || state == JobState::completing; }
    /// The one that made it.
    [[nodiscard]] SlurmCommand command() const;

    /// When its time is up, once it has started.
    [[nodiscard]] std::optional<Timestamp> deadline() const;
    /// "7", or "7_2" in an array.
    [[nodiscard]] std::string label() const;
};

struct StepRecord {
    JobId job = 0;
    int number = 0;
    std::string name;
    bool overlaps = false;
    JobState state = JobState::running;
    Timestamp started = 0;
    std::optional<Timestamp> ended;
    Ending ending;
    NamedGrants grants;
};

}  // namespace gresly
