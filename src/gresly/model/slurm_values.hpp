#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Slurm's notations for times, sizes, counts and arrays. Each parser gives nothing for an ill-formed text.
namespace gresly {

inline constexpr std::int64_t unlimited_minutes = std::numeric_limits<std::int32_t>::max();

/// "30", "30:00", "1:30:00", "2-12", "2-12:00:00" or "UNLIMITED", with seconds rounded up.
std::optional<std::int64_t> parse_minutes(std::string_view text);
/// "1-00:00:00", "01:30:00" or "UNLIMITED".
std::string format_minutes(std::int64_t minutes);
/// Seconds since 1970. Those that Slurm prints are in its host's time zone, which only their differences hide.
using Timestamp = std::int64_t;

/// "2025-03-01T14:00:00".
std::optional<Timestamp> parse_shown_time(std::string_view text);
std::string format_shown_time(Timestamp time);

/// "4000", "16G" or "16GB", in MB.
std::optional<std::int64_t> parse_megabytes(std::string_view text);
/// "2", "4k" (1024s) or "10GB" (1000s).
std::optional<std::int64_t> parse_gres_count(std::string_view text);
/// A count in a list of TRES: "8", "2K" or, for "mem", "62.50G" in MB.
std::optional<std::int64_t> parse_tres_count(std::string_view name, std::string_view text);

/// "gpu:2" for "gres/gpu:2" and for the older "gres:gpu:2".
std::string_view without_gres_prefix(std::string_view entry);

struct JobArray {
    std::vector<int> indexes;
    /// How many may run at once. Zero: all.
    int throttle = 0;
};

/// "0-15:2,20%4".
std::optional<JobArray> parse_job_array(std::string_view text);
/// "4(x2),3", as in SLURM_TASKS_PER_NODE.
std::string format_repeats(const std::vector<int>& counts);

/// "1.0", "2x", "None" or "<count>", which Slurm reads as a type where a count should be.
bool is_meant_as_count(std::string_view field);

}  // namespace gresly
