#include "gresly/read/logs/start_up.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/logs/gres_dump.hpp"
#include "gresly/read/logs/keywords.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace gresly {
namespace {

/// slurmd waits up to 20 seconds for each device file, and up to a minute for an included file.
constexpr std::int64_t longest_start_up_seconds = 300;

Daemon daemon_started_by(const LogLine& line) {
    if (!contains(line.message, " started")) {
        return Daemon::unknown;
    }
    if (contains(line.message, "slurmd version ")) {
        return Daemon::slurmd;
    }
    return contains(line.message, "slurmctld version ") ? Daemon::slurmctld : Daemon::unknown;
}

/// The last line that an attempt to start writes about its configuration.
bool ends_an_attempt(const LogLine& line) {
    return daemon_started_by(line) != Daemon::unknown || (line.from_daemon && line.message.starts_with("fatal: "));
}

/// Until slurmctld says that it has started it only reads its files, and hears from no node and no command.
bool shows_controller_at_work(std::string_view message) {
    return !node_named_in(message).empty() || GresDump::has_line(message) || contains(message, "_slurm_rpc_");
}

/// Whether a line that precedes the `end` of an attempt to start cannot be part of that attempt.
bool is_of_earlier_run(const LogLine& line, const LogLine& end) {
    const Daemon started = daemon_started_by(line);
    const Daemon starting = daemon_started_by(end);
    const bool of_the_other_daemon = started != Daemon::unknown && starting != Daemon::unknown && started != starting;
    const bool long_ago = line.time && end.time && *end.time - *line.time > longest_start_up_seconds;
    return long_ago || (ends_an_attempt(line) && !of_the_other_daemon) ||
           contains(line.message, "shutdown completing") ||
           (starting == Daemon::slurmctld && shows_controller_at_work(line.message));
}

/// A daemon reads its configuration, and complains of it, before it says that it has started or dies. So its latest
/// start-up begins after the last line of the run before.
std::size_t begin_of_latest_start_up(const std::vector<LogLine>& lines, const std::vector<std::size_t>& own) {
    const auto is_end = [&](std::size_t index) { return ends_an_attempt(lines[index]); };
    const auto last = std::find_if(own.rbegin(), own.rend(), is_end);
    if (last == own.rend()) {
        return 0;
    }
    const auto before = std::find_if(std::next(last), own.rend(),
                                     [&](std::size_t index) { return is_of_earlier_run(lines[index], lines[*last]); });
    return before == own.rend() ? 0 : *before + 1;
}

/// systemd's lines about a unit belong to the daemon's story.
Daemon subject_of(const LogLine& line) {
    static const Pattern node_unit(R"(slurmd\.service|Slurm node daemon)");
    static const Pattern controller_unit(R"(slurmctld\.service|Slurm controller daemon)");
    if (line.daemon != Daemon::unknown || line.host.empty()) {
        return line.daemon;
    }
    if (node_unit.occurs_in(line.message)) {
        return Daemon::slurmd;
    }
    return controller_unit.occurs_in(line.message) ? Daemon::slurmctld : Daemon::unknown;
}

}  // namespace

std::vector<LogLine> current_lines(std::string_view text) {
    std::vector<LogLine> lines;
    std::map<std::pair<std::string_view, Daemon>, std::vector<std::size_t>> lines_of_daemon;
    for (const std::string_view line : lines_with_keywords(text)) {
        lines.push_back(read_log_line(line));
        lines_of_daemon[{lines.back().host, subject_of(lines.back())}].push_back(lines.size() - 1);
    }
    for (const auto& [daemon, own] : lines_of_daemon) {
        const std::size_t begin = begin_of_latest_start_up(lines, own);
        for (const std::size_t index : own) {
            lines[index].message = index < begin ? "" : lines[index].message;
        }
    }
    std::erase_if(lines, [](const LogLine& line) { return line.message.empty(); });
    return lines;
}

LogPeriod period_of(std::string_view log) {
    LogPeriod period;
    for (const std::string_view text : lines_with_keywords(log)) {
        const LogLine line = read_log_line(text);
        period.end = std::max(period.end, line.time);
        period.latest_start = ends_an_attempt(line) ? line.time : period.latest_start;
    }
    return period;
}

std::span<const std::string_view> start_up_words() {
    static constexpr auto words =
        std::to_array<std::string_view>({"slurmd version ", "slurmctld version ", "fatal: ", "shutdown completing"});
    return words;
}

}  // namespace gresly
