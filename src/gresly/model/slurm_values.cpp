#include "gresly/model/slurm_values.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <fmt/chrono.h>

namespace gresly {
namespace {

/// Slurm's ceiling on MaxArraySize.
constexpr int largest_array_index = 4'000'000;

/// Small enough that no sum or product below overflows.
std::optional<std::int64_t> parse_digits(std::string_view text) {
    const auto number = parse_integer<std::uint32_t>(text);
    return number ? std::optional<std::int64_t>(*number) : std::nullopt;
}

std::string_view leading_digits(std::string_view text) {
    return text.substr(0, text.find_first_not_of("0123456789"));
}

bool add_array_range(std::string_view item, std::vector<int>& indexes) {
    const std::string_view range = item.substr(0, item.find(':'));
    const std::size_t dash = range.find('-');
    const auto first = parse_digits(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_digits(range.substr(dash + 1));
    const auto stride = range == item ? std::optional<std::int64_t>(1) : parse_digits(item.substr(range.size() + 1));
    if (!first || !last || !stride || *stride == 0 || *first > *last || *last > largest_array_index ||
        indexes.size() > largest_array_index) {
        return false;
    }
    for (std::int64_t index = *first; index <= *last; index += *stride) {
        indexes.push_back(static_cast<int>(index));
    }
    return true;
}

}  // namespace

std::optional<std::int64_t> parse_minutes(std::string_view text) {
    if (text == "-1" || equal_ignoring_case(text, "UNLIMITED") || equal_ignoring_case(text, "INFINITE")) {
        return unlimited_minutes;
    }
    const std::size_t dash = text.find('-');
    const bool has_days = dash != std::string_view::npos;
    const auto days = has_days ? parse_digits(text.substr(0, dash)) : std::optional<std::int64_t>(0);
    const auto fields = split(has_days ? text.substr(dash + 1) : text, ':');
    if (!days || fields.empty() || fields.size() > 3) {
        return std::nullopt;
    }
    std::int64_t seconds = *days * 24 * 3600;
    std::int64_t unit = has_days || fields.size() == 3 ? 3600 : 60;
    for (const std::string_view field : fields) {
        const auto number = parse_digits(field);
        if (!number) {
            return std::nullopt;
        }
        seconds += *number * unit;
        unit /= 60;
    }
    return std::min((seconds + 59) / 60, unlimited_minutes);
}

std::string format_minutes(std::int64_t minutes) {
    if (minutes >= unlimited_minutes) {
        return "UNLIMITED";
    }
    const std::int64_t hours = minutes / 60;
    return (hours >= 24 ? fmt::format("{}-", hours / 24) : "") +
           fmt::format("{:02}:{:02}:00", hours % 24, minutes % 60);
}

std::optional<std::int64_t> parse_megabytes(std::string_view text) {
    const std::string_view digits = leading_digits(text);
    const auto number = parse_digits(digits);
    const std::string suffix = to_lower(text.substr(digits.size()));
    const std::size_t power = suffix.empty() ? 1 : std::string_view("kmgt").find(suffix.front());
    if (!number || power == std::string_view::npos || (suffix.size() > 1 && suffix.substr(1) != "b")) {
        return std::nullopt;
    }
    return power == 0 ? (*number + 1023) / 1024 : *number << (10 * (power - 1));
}

std::string_view without_gres_prefix(std::string_view entry) {
    return without_prefix(without_prefix(entry, "gres/"), "gres:");
}

std::optional<std::int64_t> parse_gres_count(std::string_view text) {
    const std::string_view digits = leading_digits(text);
    auto count = parse_integer<std::int64_t>(digits);
    const std::string suffix = to_lower(text.substr(digits.size()));
    if (!count || suffix.empty()) {
        return count;
    }
    const std::size_t power = std::string_view("kmgtp").find(suffix.front());
    const std::string_view rest = std::string_view(suffix).substr(1);
    if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) {
        return std::nullopt;
    }
    const std::int64_t base = rest == "b" ? 1000 : 1024;
    for (std::size_t step = 0; step <= power; ++step) {
        if (*count > std::numeric_limits<std::int64_t>::max() / base) {
            return std::nullopt;
        }
        *count *= base;
    }
    return count;
}

std::optional<JobArray> parse_job_array(std::string_view text) {
    JobArray array;
    if (const std::size_t percent = text.find('%'); percent != std::string_view::npos) {
        const auto throttle = parse_integer(text.substr(percent + 1));
        if (!throttle || *throttle < 0) {
            return std::nullopt;
        }
        array.throttle = *throttle;
        text = text.substr(0, percent);
    }
    if (text.starts_with('[') && text.ends_with(']')) {
        text = text.substr(1, text.size() - 2);
    }
    const auto items = split(text, ',');
    if (items.empty() || !std::ranges::all_of(items, [&](auto item) { return add_array_range(item, array.indexes); })) {
        return std::nullopt;
    }
    std::ranges::sort(array.indexes);
    array.indexes.erase(std::ranges::unique(array.indexes).begin(), array.indexes.end());
    return array;
}

std::string format_repeats(const std::vector<int>& counts) {
    std::vector<std::string> runs;
    for (auto first = counts.begin(); first != counts.end();) {
        const auto last = std::find_if(first, counts.end(), [&](int count) { return count != *first; });
        runs.push_back(last - first == 1 ? std::to_string(*first) : fmt::format("{}(x{})", *first, last - first));
        first = last;
    }
    return join(runs, ",");
}

bool is_meant_as_count(std::string_view field) {
    static const Pattern near_count(R"(^(?:[-+]?\d+\.\d*|-\d+|\d+x|x\d+|None|null|undefined|[<{\[].*[>}\]])$)");
    return near_count.occurs_in(field);
}

std::optional<Timestamp> parse_shown_time(std::string_view text) {
    constexpr std::string_view form = "0000-00-00T00:00:00";
    if (text.size() < form.size() || !std::ranges::equal(text.substr(0, form.size()), form, [](char c, char wanted) {
            return wanted == '0' ? is_digit(c) : c == wanted;
        })) {
        return std::nullopt;
    }
    using namespace std::chrono;
    const auto field = [&](std::size_t at, std::size_t size = 2) {
        return parse_integer(text.substr(at, size)).value_or(0);
    };
    const year_month_day date = year(field(0, 4)) / field(5) / field(8);
    const seconds time = sys_days(date).time_since_epoch() + hours(field(11)) + minutes(field(14)) + seconds(field(17));
    return date.ok() ? std::optional(time.count()) : std::nullopt;
}

std::string format_shown_time(Timestamp time) {
    return fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(static_cast<std::time_t>(time)));
}

std::optional<std::int64_t> parse_tres_count(std::string_view name, std::string_view text) {
    double count = 0;
    const char* const last = std::to_address(text.end());
    const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, count, std::chars_format::fixed);
    const std::string_view units = name == "mem" ? "MGTP" : " KMGTP";
    const std::size_t power = end == last ? 0 : units.find(std::string_view(end, last));
    if (error != std::errc() || power == std::string_view::npos || !(count >= 0)) {
        return std::nullopt;
    }
    return std::llround(std::min(std::ldexp(count, 10 * static_cast<int>(power)), 1e17));
}

}  // namespace gresly
