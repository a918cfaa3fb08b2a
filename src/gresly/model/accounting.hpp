#pragma once

#include "gresly/base/span.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

// Accounts, QOS and their limits, as sacctmgr and `scontrol show assoc_mgr` give them.

enum class LimitKind : std::uint8_t {
    group_jobs,
    group_submit,
    group_wall,
    group_tres,
    group_minutes,
    group_run_minutes,
    job_tres,
    node_tres,
    job_minutes,
    job_wall,
    least_tres,
    /// On an association these two are MaxJobs and MaxSubmitJobs.
    user_jobs,
    user_submit,
    user_tres,
    user_run_minutes,
    account_jobs,
    account_submit,
    account_tres,
    account_run_minutes,
};
inline constexpr std::size_t limit_kind_count = static_cast<std::size_t>(LimitKind::account_run_minutes) + 1;

/// Whose jobs count together.
enum class LimitScope : std::uint8_t { job, group, user, account };

enum class LimitMeasure : std::uint8_t {
    running_jobs,
    /// Running or pending.
    submitted_jobs,
    /// Minutes.
    wall,
    tres,
    tres_on_a_node,
    /// TRES times minutes, for all time.
    tres_minutes,
    /// The same, for what is left of the running jobs' time.
    running_minutes,
};

struct LimitTraits {
    /// As `sacctmgr modify` takes it.
    std::string_view name;
    /// Its other names in listings, separated by spaces.
    std::string_view headings;
    LimitScope scope;
    LimitMeasure measure;
};

const LimitTraits& traits_of(LimitKind kind);
/// By its name or heading, in any case.
std::optional<LimitKind> limit_named(std::string_view name);

struct Limit {
    LimitKind kind = LimitKind::group_jobs;
    /// "gres/gpu". Empty where jobs or minutes are counted.
    std::string tres;
    /// Memory is in MB.
    std::int64_t value = 0;
    Span at;
};

/// How much of a limit the controller counts as used.
struct LimitUse {
    LimitKind kind = LimitKind::group_jobs;
    std::string tres;
    /// The user or the account, for a QOS's limit on each.
    std::string holder;
    std::int64_t used = 0;
};

/// What a QOS and an association have in common.
struct LimitOwner {
    std::vector<Limit> limits;
    std::vector<LimitUse> uses;
    std::int64_t priority = 0;
    /// The controller shows it, so `uses` is whole.
    bool has_uses = false;
    /// sacctmgr shows it, with all columns.
    bool is_listed = false;
    Span at;
};

struct Qos : LimitOwner {
    std::string name;
    /// In upper case and without underscores: "DENYONLIMIT".
    std::vector<std::string> flags;

    [[nodiscard]] bool has_flag(std::string_view flag) const;
};

struct Association : LimitOwner {
    std::string account;
    /// Empty for the account's own.
    std::string user;
    std::string partition;
    /// Of an account. Empty for root, or if it is not shown.
    std::string parent;
    bool is_default = false;
    /// Those that it may use, if they are shown.
    std::optional<std::vector<std::string>> qos;
    std::string default_qos;
    /// Empty: not shown.
    std::string cluster;
    /// From 0 to 1.
    double fair_share = 0;
};

/// Who submits a job.
struct Submitter {
    /// Empty: unknown.
    std::string name;
    std::optional<std::int64_t> uid;
    /// All of them, if they are shown.
    std::optional<std::vector<std::string>> groups;
};

struct AccountListing {
    std::vector<Qos> qos;
    std::vector<Association> associations;
    std::vector<Submitter> users;

    [[nodiscard]] bool empty() const { return qos.empty() && associations.empty() && users.empty(); }
    /// Null if it is not shown.
    [[nodiscard]] const Qos* find_qos(std::string_view name) const;
    [[nodiscard]] const Submitter* find_user(std::string_view name) const;
};

/// A limit that a job does not keep to.
struct Breach {
    Limit limit;
    bool is_of_qos = true;
    /// "QOS normal", "account physics" or "user ann in account physics".
    std::string owner;
    /// What this job would add, and what others use.
    std::int64_t wanted = 0;
    std::int64_t used = 0;
    /// The visible ones among those others.
    std::vector<std::string> jobs;
};

}  // namespace gresly
