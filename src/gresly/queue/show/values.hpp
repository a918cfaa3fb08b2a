#pragma once

#include "gresly/queue/store/records.hpp"

#include <string>
#include <string_view>

// Single values as Slurm's commands print them.
namespace gresly {

/// SLURM_TIME_FORMAT as a format of strftime, or "relative". Nothing if it is none of Slurm's choices.
std::optional<std::string> chosen_time_format();

/// "2026-01-31T16:00:00" unless that variable says otherwise, in local time.
std::string format_timestamp(Timestamp time);
std::string format_timestamp(std::optional<Timestamp> time, std::string_view otherwise);
/// "Sat Jan 31 16:00:00 2026", as above a long listing.
std::string format_listing_time(Timestamp time);
/// "0:05", "1:00:05" or "2-01:00:05", as squeue has it.
std::string format_short_duration(std::int64_t seconds);
/// "00:00:05" or "2-01:00:05", as scontrol and sacct have it.
std::string format_duration(std::int64_t seconds);
/// "1500M", "2G" or "0". `unit` is one of "KMGT", or else the largest unit that divides it.
std::string format_memory(std::int64_t megabytes, char unit = '\0');
/// "cpu=2,mem=4G,node=1,billing=2,gres/gpu=1".
std::string format_tres(const ResourceTotals& totals, char unit = '\0');
/// "3:0".
std::string format_exit(const Ending& ending);
/// The text, or "(null)" if it is empty.
std::string or_null(std::string_view text);

}  // namespace gresly
