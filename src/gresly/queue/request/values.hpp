#pragma once

#include "gresly/model/request.hpp"
#include "gresly/queue/store/records.hpp"

#include <optional>
#include <string>
#include <string_view>

// The values of options that concern running a job, rather than placing it.
namespace gresly {

/// "7" is job 7, or all of array 7; "7_2" is one task.
struct JobName {
    JobId id = 0;
    std::optional<std::int64_t> index;

    bool operator==(const JobName&) const = default;
};

std::optional<JobName> parse_job_name(std::string_view text);

/// --signal=[B:]SIGNAL[@SECONDS].
struct WarningSignal {
    int number = 0;
    std::int64_t seconds_before = 60;
    bool is_for_batch_script = false;

    bool operator==(const WarningSignal&) const = default;
};

std::optional<WarningSignal> parse_warning_signal(std::string_view text);

/// Which day a time of day without a date is on.
enum class BareTime : std::uint8_t { today, next_to_come };

/// "now+2hours", "16:00", "2026-01-31T16:00:00", "tomorrow", "midnight" and the like, in local time.
std::optional<Timestamp> parse_time_point(std::string_view text, Timestamp now, BareTime bare);

/// What --export passes on of an environment. Without ALL, that is what a login would set, Slurm's own variables,
/// and those named.
Environment exported(const Environment& all, std::string_view choice);

/// What the % codes of a file name stand for.
struct NameFacts {
    const JobRecord& job;
    std::string node;
    /// Nothing for the batch script.
    std::optional<int> step;
    int node_index = 0;
    int task = 0;
};

std::string expand_file_name(std::string_view pattern, const NameFacts& facts);

}  // namespace gresly
