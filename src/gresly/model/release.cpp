#include "gresly/model/release.hpp"

#include "gresly/base/text.hpp"

#include <fmt/core.h>

#include <vector>

namespace gresly {
namespace {

constexpr std::array<int, all_series.size()> series_numbers{1905, 2002, 2011, 2108, 2205, 2302,
                                                            2311, 2405, 2411, 2505, 2511, 2605};

int number_of(Series series) {
    return series_numbers.at(static_cast<std::size_t>(series));
}

std::string describe_run(Series first, Series last) {
    if (last == all_series.back()) {
        return Release(first).name() + " and later";
    }
    if (first == all_series.front()) {
        return Release(last).name() + " and earlier";
    }
    return first == last ? Release(first).name() : Release(first).name() + " to " + Release(last).name();
}

}  // namespace

Release::Release(Series series) : series_(series), number_(number_of(series)) {}

std::optional<Release> Release::parse(std::string_view text) {
    const std::vector<std::string_view> fields = split(text, '.');
    if (fields.size() < 2 || fields[0].size() != 2 || fields[1].size() != 2) {
        return std::nullopt;
    }
    const auto year = parse_integer(fields[0]);
    const auto month = parse_integer(fields[1]);
    const bool patch_is_number = fields.size() == 2 || (!fields[2].empty() && is_digit(fields[2].front()));
    if (!year || !month || *year < 14 || *month < 1 || *month > 12 || !patch_is_number) {
        return std::nullopt;
    }
    Release release(all_series.front());
    release.number_ = (*year * 100) + *month;
    for (const Series series : all_series) {
        release.series_ = number_of(series) <= release.number_ ? series : release.series_;
    }
    // Between the table's ends, a number that it lacks was never released.
    const bool outside = release.number_ < series_numbers.front() || release.is_newer_than_table();
    return outside || release.is_in_table() ? std::optional(release) : std::nullopt;
}

bool Release::is_in_table() const {
    return number_ == number_of(series_);
}

bool Release::is_newer_than_table() const {
    return number_ > series_numbers.back();
}

std::string Release::name() const {
    return fmt::format("{}.{:02}", number_ / 100, number_ % 100);
}

std::string describe(SeriesSet set) {
    std::vector<std::string> runs;
    for (std::size_t first = 0; first < all_series.size(); ++first) {
        if (!set.contains(all_series.at(first))) {
            continue;
        }
        std::size_t last = first;
        while (last + 1 < all_series.size() && set.contains(all_series.at(last + 1))) {
            ++last;
        }
        runs.push_back(describe_run(all_series.at(first), all_series.at(last)));
        first = last;
    }
    return join(runs, ", ");
}

std::vector<Series> members_of(SeriesSet set) {
    std::vector<Series> members;
    std::ranges::copy_if(all_series, std::back_inserter(members), [&](Series series) { return set.contains(series); });
    return members;
}

}  // namespace gresly
