#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gresly {

enum class Daemon : std::uint8_t { unknown, slurmd, slurmctld };

/// One line of a log, whether the daemon wrote it to its file, to a terminal or to the journal.
struct LogLine {
    /// What follows the time, the host and the daemon's name.
    std::string_view message;
    /// Without its domain. Empty if the line names none.
    std::string_view host;
    Daemon daemon = Daemon::unknown;
    /// In seconds; only for comparing lines of one log. The journal gives no year, and counts as year 0.
    std::optional<std::int64_t> time;
    /// It has the form that Slurm's daemons, or systemd for them, give a line.
    bool from_daemon = false;
};

LogLine read_log_line(std::string_view line);

/// The node that one of slurmctld's messages is about, or empty.
std::string_view node_named_in(std::string_view message);

/// Whether a text is mostly the log of slurmd or slurmctld. It looks at the first lines only.
bool looks_like_daemon_log(std::string_view text);

}  // namespace gresly
