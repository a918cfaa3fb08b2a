#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// The release series that gresly has a table for, oldest first.
enum class Series : std::uint8_t {
    v19_05,
    v20_02,
    v20_11,
    v21_08,
    v22_05,
    v23_02,
    v23_11,
    v24_05,
    v24_11,
    v25_05,
    v25_11,
    v26_05,
};

inline constexpr std::array all_series{
    Series::v19_05, Series::v20_02, Series::v20_11, Series::v21_08, Series::v22_05, Series::v23_02,
    Series::v23_11, Series::v24_05, Series::v24_11, Series::v25_05, Series::v25_11, Series::v26_05,
};

/// A set of series: a row of the release table, or those that the evidence allows.
struct SeriesSet {
    std::uint32_t bits = 0;

    [[nodiscard]] constexpr bool contains(Series series) const {
        return ((bits >> static_cast<unsigned>(series)) & 1U) != 0;
    }
    [[nodiscard]] constexpr bool empty() const { return bits == 0; }
    constexpr SeriesSet operator|(SeriesSet other) const { return {bits | other.bits}; }
    constexpr SeriesSet operator&(SeriesSet other) const { return {bits & other.bits}; }
    bool operator==(const SeriesSet&) const = default;
};

inline constexpr SeriesSet every_series{(1U << all_series.size()) - 1};

constexpr SeriesSet only(Series series) {
    return {1U << static_cast<unsigned>(series)};
}
constexpr SeriesSet except(SeriesSet set) {
    return {every_series.bits & ~set.bits};
}
constexpr SeriesSet before(Series series) {
    return {only(series).bits - 1};
}
constexpr SeriesSet since(Series series) {
    return except(before(series));
}
/// Both ends included.
constexpr SeriesSet between(Series first, Series last) {
    return since(first) & (before(last) | only(last));
}

/// The series on which real Slurm was recorded. The others follow from Slurm's release notes.
inline constexpr SeriesSet recorded_series = since(Series::v20_11);

/// A Slurm version. Code asks it for a named behaviour (*_behaviours.hpp) and never compares it.
class Release {
public:
    explicit Release(Series series = all_series.back());

    /// Reads "24.11" or "24.11.5".
    static std::optional<Release> parse(std::string_view text);

    [[nodiscard]] bool has(SeriesSet behaviour) const { return behaviour.contains(series_); }
    /// The series whose table is used: the nearest one, for a release outside the table.
    [[nodiscard]] Series series() const { return series_; }
    [[nodiscard]] bool is_recorded() const { return has(recorded_series) && is_in_table(); }
    [[nodiscard]] bool is_in_table() const;
    [[nodiscard]] bool is_newer_than_table() const;
    /// "24.11".
    [[nodiscard]] std::string name() const;

    bool operator==(const Release&) const = default;

private:
    Series series_;
    /// 2411 for 24.11.
    int number_;
};

/// "22.05 to 23.11", "24.11 and later", "20.11 and earlier, 26.05 and later".
std::string describe(SeriesSet set);

/// Oldest first.
std::vector<Series> members_of(SeriesSet set);

}  // namespace gresly
