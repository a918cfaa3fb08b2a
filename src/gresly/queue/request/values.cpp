#include "gresly/queue/request/values.hpp"

#include "gresly/base/text.hpp"
#include "gresly/model/file_pattern.hpp"
#include "gresly/queue/process/identity.hpp"
#include "gresly/queue/process/signals.hpp"

#include <algorithm>
#include <array>
#include <ctime>

namespace gresly {
namespace {

/// "+90", "-2hours".
std::optional<std::int64_t> parse_time_offset(std::string_view text) {
    constexpr std::array<std::pair<std::string_view, std::int64_t>, 5> units{
        {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86'400}, {"weeks", 604'800}}};
    if (!text.starts_with('+') && !text.starts_with('-')) {
        return text.empty() ? std::optional(0) : std::nullopt;
    }
    const std::size_t digits_end = std::min(text.find_first_not_of("0123456789", 1), text.size());
    const auto count = parse_integer(text.substr(1, digits_end - 1));
    for (const auto& [unit, seconds] : units) {
        if (count && unit.starts_with(text.substr(digits_end))) {
            return (text.front() == '-' ? -seconds : seconds) * *count;
        }
    }
    return std::nullopt;
}

std::string spelt_out(std::string_view word) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 7> words{{
        {"today", "00:00"},
        {"tomorrow", "00:00"},
        {"midnight", "00:00"},
        {"elevenses", "11:00"},
        {"noon", "12:00"},
        {"fika", "15:00"},
        {"teatime", "16:00"},
    }};
    const auto* const found = std::ranges::find_if(words, [&](const auto& row) { return row.first == word; });
    return found == words.end() ? to_upper(word) : std::string(found->second);
}

/// Nothing for a code that Slurm leaves as it is. Numbers can be padded.
std::optional<std::string> file_name_part(char code, const NameFacts& facts, int width) {
    constexpr std::int64_t no_array_index = 4'294'967'294;
    const JobRecord& job = facts.job;
    const auto padded = [&](std::int64_t number) { return fmt::format("{:0{}}", number, width); };
    switch (code) {
    case 'A': return padded(job.submission->id);
    case 'a': return padded(job.array_index.value_or(no_array_index));
    case 'b': return padded(job.array_index.value_or(no_array_index) % 10);
    case 'J': return facts.step ? fmt::format("{}.{}", padded(job.id), *facts.step) : padded(job.id);
    case 'j': return padded(job.id);
    case 'N': return facts.node;
    case 'n': return padded(facts.node_index);
    case 's': return facts.step ? padded(*facts.step) : "batch";
    case 't': return padded(facts.task);
    case 'u': return current_user().name;
    case 'x': return job.name;
    default: return std::nullopt;
    }
}

Environment login_environment(const Environment& all) {
    const User& user = current_user();
    Environment environment = environment_of({"HOME=" + user.home, "LOGNAME=" + user.name, "USER=" + user.name,
                                              "SHELL=" + user.shell, "PATH=/usr/local/bin:/usr/bin:/bin"});
    for (const auto& [name, value] : all) {
        if (name.starts_with("SLURM_") || name.starts_with("GRESLY_")) {
            environment[name] = value;
        }
    }
    return environment;
}

}  // namespace

std::optional<JobName> parse_job_name(std::string_view text) {
    const std::size_t bar = text.find('_');
    const auto id = parse_integer<JobId>(text.substr(0, bar));
    const auto index = bar == std::string_view::npos ? std::nullopt : parse_integer<std::int64_t>(text.substr(bar + 1));
    if (!id || *id <= 0 || (bar != std::string_view::npos && index.value_or(-1) < 0)) {
        return std::nullopt;
    }
    return JobName{*id, index};
}

std::optional<WarningSignal> parse_warning_signal(std::string_view text) {
    WarningSignal warning;
    if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
        const std::string flags = to_upper(text.substr(0, colon));
        if (flags.find_first_not_of("BR") != std::string::npos) {
            return std::nullopt;
        }
        warning.is_for_batch_script = contains(flags, "B");
        text.remove_prefix(colon + 1);
    }
    const std::size_t at = text.find('@');
    const auto number = signal_named(text.substr(0, at));
    const auto seconds = at == std::string_view::npos
                             ? warning.seconds_before
                             : std::optional<std::int64_t>(parse_integer<std::uint16_t>(text.substr(at + 1)));
    if (!number || !seconds) {
        return std::nullopt;
    }
    warning.number = *number;
    warning.seconds_before = *seconds;
    return warning;
}

std::optional<Timestamp> parse_time_point(std::string_view text, Timestamp now, BareTime bare) {
    const std::string word = to_lower(text);
    if (word.starts_with("now")) {
        const auto offset = parse_time_offset(std::string_view(word).substr(3));
        return offset ? std::optional(now + *offset) : std::nullopt;
    }
    const std::string spelt = spelt_out(word);
    for (const char* const format :
         {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d", "%m/%d/%y", "%H:%M:%S", "%H:%M"}) {
        const std::time_t start = now;
        std::tm fields{};
        ::localtime_r(&start, &fields);
        fields.tm_hour = fields.tm_min = fields.tm_sec = 0;
        const char* const rest = ::strptime(spelt.c_str(), format, &fields);
        if (rest == nullptr || *rest != '\0') {
            continue;
        }
        fields.tm_isdst = -1;
        const bool has_no_day = std::string_view(format).starts_with("%H") && word != "today";
        if (word == "tomorrow" || (has_no_day && bare == BareTime::next_to_come && std::mktime(&fields) < now)) {
            ++fields.tm_mday;
            fields.tm_isdst = -1;
        }
        return std::mktime(&fields);
    }
    return std::nullopt;
}

Environment exported(const Environment& all, std::string_view choice) {
    const auto items = split(choice, ',');
    const auto names = [&](std::string_view word) {
        return std::ranges::any_of(items, [&](std::string_view item) { return equal_ignoring_case(item, word); });
    };
    Environment environment = items.empty() || names("ALL") ? all : login_environment(all);
    for (const std::string_view item : items) {
        if (const std::size_t equals = item.find('='); equals != std::string_view::npos) {
            environment[std::string(item.substr(0, equals))] = {std::string(item.substr(equals + 1))};
        } else if (const auto found = all.find(item); found != all.end()) {
            environment[found->first] = found->second;
        }
    }
    return environment;
}

std::string expand_file_name(std::string_view pattern, const NameFacts& facts) {
    return fill_file_pattern(pattern, [&](char code, int width) { return file_name_part(code, facts, width); });
}

}  // namespace gresly
