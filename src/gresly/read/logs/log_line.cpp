#include "gresly/read/logs/log_line.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"

#include <algorithm>

namespace gresly {
namespace {

constexpr std::string_view month_names = "JanFebMarAprMayJunJulAugSepOctNovDec";

int digits_at(std::string_view text, std::size_t offset, std::size_t count) {
    return parse_integer(trim(text.substr(offset, count))).value_or(0);
}

/// Months count as 31 days: times are only ordered, and subtracted within minutes of each other.
std::int64_t seconds_of(int year, int month, int day, std::string_view clock) {
    const std::int64_t days = (std::int64_t{year} * 12 + month) * 31 + day;
    return ((days * 24 + digits_at(clock, 0, 2)) * 60 + digits_at(clock, 3, 2)) * 60 + digits_at(clock, 6, 2);
}

/// "2024-03-06T06:31:17" or "Mar  6 06:31:17".
std::int64_t seconds_of(std::string_view stamp) {
    if (is_digit(stamp.front())) {
        return seconds_of(digits_at(stamp, 0, 4), digits_at(stamp, 5, 2), digits_at(stamp, 8, 2), stamp.substr(11));
    }
    const std::size_t clock = stamp.size() - 8;
    const auto month = static_cast<int>(std::min(month_names.find(stamp.substr(0, 3)), month_names.size()) / 3);
    return seconds_of(0, month, digits_at(stamp, 3, clock - 3), stamp.substr(clock));
}

Daemon daemon_named(std::string_view program) {
    if (program.starts_with("slurmctld")) {
        return Daemon::slurmctld;
    }
    return program.starts_with("slurmd") && program != "slurmdbd" ? Daemon::slurmd : Daemon::unknown;
}

/// Docker Compose puts the service before a daemon's line, and Kubernetes the time.
void take_container_prefix(LogLine& line) {
    static const Pattern prefix(
        R"(^((?:([a-z][\w-]*) +\| |\d{4}-\d\d-\d\dT[\d:.]+Z +(?:\| )?))(?:\[\d{4}-\d\d-|slurm(?:ctl)?d: ))");
    if (const auto groups = prefix.find(line.message)) {
        line.message.remove_prefix((*groups)[1].size());
        line.host = (*groups)[2];
    }
}

void take_journal_prefix(LogLine& line) {
    static const Pattern prefix(R"(^([A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\S* )"
                                R"(([\w-]+)[\w.-]* ([\w.-]+)(?:\[\d+\])?: ?)");
    if (const auto groups = prefix.find(line.message)) {
        const std::string_view program = (*groups)[3];
        line.message.remove_prefix((*groups)[0].size());
        line.time = seconds_of((*groups)[1]);
        line.host = (*groups)[2];
        line.daemon = daemon_named(program);
        line.from_daemon = program.starts_with("slurm") || program == "kernel" ||
                           (program == "systemd" && contains_ignoring_case(line.message, "slurm"));
    }
}

/// `grep` may have put a file name, and `pdsh` a host, before it.
void take_time_prefix(LogLine& line) {
    static const Pattern prefix(R"(^(?:([\w-]+): |\S*log\S*:|\d+:)?\[(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)[^\]]*\] ?)");
    if (const auto groups = prefix.find(line.message)) {
        line.message.remove_prefix((*groups)[0].size());
        line.time = seconds_of((*groups)[2]);
        line.host = line.host.empty() ? (*groups)[1] : line.host;
        line.from_daemon = true;
    }
}

void take_daemon_prefix(LogLine& line) {
    static const Pattern prefix(R"(^(?:([\w-]+): )??(slurmctld|slurmd)(?:-([\w-]+))?: ?)");
    if (const auto groups = prefix.find(line.message)) {
        line.message.remove_prefix((*groups)[0].size());
        line.daemon = daemon_named((*groups)[2]);
        for (const std::string_view host : {(*groups)[1], (*groups)[3]}) {
            line.host = host.empty() ? line.host : host;
        }
        line.from_daemon = true;
    }
}

}  // namespace

LogLine read_log_line(std::string_view line) {
    LogLine result{.message = trim(line)};
    take_container_prefix(result);
    take_journal_prefix(result);
    take_daemon_prefix(result);
    take_time_prefix(result);
    return result;
}

std::string_view node_named_in(std::string_view message) {
    static const Pattern node(
        R"((?:Setting node |(?:on|for|from) node |node=|_node: node |state for |^(?:error: )?Node ))"
        R"((\w(?:[\w.-]*\w)?))");
    const std::string_view name = node.group_in(message);
    return name == "configuration" || name == "reconfigured" ? std::string_view() : name;
}

bool looks_like_daemon_log(std::string_view text) {
    constexpr std::size_t sample_bytes = 8192;
    int lines = 0;
    int from_daemon = 0;
    for (const std::string_view line : split_lines(text.substr(0, sample_bytes))) {
        const LogLine read = read_log_line(line);
        lines += read.message.empty() || (read.time && !read.from_daemon) ? 0 : 1;
        from_daemon += read.from_daemon ? 1 : 0;
    }
    return from_daemon > 0 && from_daemon * 2 >= lines;
}

}  // namespace gresly
