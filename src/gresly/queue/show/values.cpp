#include "gresly/queue/show/values.hpp"

#include <fmt/core.h>

#include "gresly/base/process.hpp"
#include "gresly/base/text.hpp"
#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

namespace gresly {
namespace {

constexpr std::int64_t hour_seconds = 3600;
constexpr std::int64_t day_seconds = 24 * hour_seconds;

std::tm local_fields(std::time_t time) {
    std::tm fields{};
    ::localtime_r(&time, &fields);
    return fields;
}

constexpr const char* standard_time_format = "%Y-%m-%dT%H:%M:%S";

const char* relative_time_format(Timestamp time) {
    const auto day_of = [](Timestamp moment) { return (moment + local_fields(moment).tm_gmtoff) / day_seconds; };
    const std::int64_t days = day_of(time) - day_of(current_time());
    if (std::abs(days) <= 1) {
        return std::array{"Ystday %H:%M", "%H:%M:%S", "Tomorr %H:%M"}.at(static_cast<std::size_t>(days + 1));
    }
    if (std::abs(days) > 365) {
        return "%-d %b %Y";
    }
    return days > 0 && days < 7 ? "%a %H:%M" : "%-d %b %H:%M";
}

}  // namespace

std::optional<std::string> chosen_time_format() {
    std::string chosen = environment_variable("SLURM_TIME_FORMAT");
    if (chosen.empty() || chosen == "standard") {
        return standard_time_format;
    }
    return chosen == "relative" || contains(chosen, "%") ? std::optional(std::move(chosen)) : std::nullopt;
}

std::string format_timestamp(Timestamp time) {
    static const std::string chosen = chosen_time_format().value_or(standard_time_format);
    const std::tm fields = local_fields(time);
    std::array<char, 256> text{};
    return {text.data(), std::strftime(text.data(), text.size(),
                                       chosen == "relative" ? relative_time_format(time) : chosen.c_str(), &fields)};
}

std::string format_timestamp(std::optional<Timestamp> time, std::string_view otherwise) {
    return time ? format_timestamp(*time) : std::string(otherwise);
}

std::string format_listing_time(Timestamp time) {
    const std::tm fields = local_fields(time);
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%a %b %d %H:%M:%S %Y", &fields)};
}

std::string format_short_duration(std::int64_t seconds) {
    seconds = std::max<std::int64_t>(seconds, 0);
    if (seconds >= day_seconds) {
        return format_duration(seconds);
    }
    return seconds >= hour_seconds
               ? fmt::format("{}:{:02}:{:02}", seconds / hour_seconds, seconds / 60 % 60, seconds % 60)
               : fmt::format("{}:{:02}", seconds / 60, seconds % 60);
}

std::string format_duration(std::int64_t seconds) {
    seconds = std::max<std::int64_t>(seconds, 0);
    const std::string clock =
        fmt::format("{:02}:{:02}:{:02}", seconds / hour_seconds % 24, seconds / 60 % 60, seconds % 60);
    return seconds >= day_seconds ? fmt::format("{}-{}", seconds / day_seconds, clock) : clock;
}

std::string format_memory(std::int64_t megabytes, char unit) {
    constexpr std::string_view units = "KMGT";
    if (megabytes == 0) {
        return "0";
    }
    std::size_t power = units.find(unit);
    if (power == std::string_view::npos) {
        power = 1;
        for (std::int64_t rest = megabytes; rest % 1024 == 0 && power + 1 < units.size(); rest /= 1024) {
            ++power;
        }
    }
    const double amount = std::ldexp(static_cast<double>(megabytes), 10 * (1 - static_cast<int>(power)));
    return fmt::format("{:.{}f}{}", amount, amount == std::floor(amount) ? 0 : 2, units[power]);
}

std::string format_tres(const ResourceTotals& totals, char unit) {
    return fmt::format("cpu={0}{1},node={2},billing={0}{3}", totals.cpus,
                       totals.memory_mb > 0 ? ",mem=" + format_memory(totals.memory_mb, unit) : "", totals.nodes,
                       totals.gpus > 0 ? fmt::format(",gres/gpu={}", totals.gpus) : "");
}

std::string format_exit(const Ending& ending) {
    return fmt::format("{}:{}", ending.code, ending.signal);
}

std::string or_null(std::string_view text) {
    return std::string(text.empty() ? "(null)" : text);
}

}  // namespace gresly
