#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

// For counts that users give, which are never negative and may be absurd.
namespace gresly {

/// Stands for "no limit". `times` and `plus` stop at it.
inline constexpr std::int64_t unlimited = std::int64_t{1} << 60U;

constexpr std::int64_t times(std::int64_t left, std::int64_t right) {
    return right != 0 && left > unlimited / right ? unlimited : left * right;
}

constexpr std::int64_t plus(std::int64_t left, std::int64_t right) {
    return std::min(std::min(left, unlimited) + std::min(right, unlimited), unlimited);
}

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t size) {
    return count / size + (count % size > 0 ? 1 : 0);
}

constexpr int to_int(std::int64_t count) {
    return static_cast<int>(std::min<std::int64_t>(count, std::numeric_limits<int>::max()));
}

/// A count for which zero means that it was not given.
constexpr std::int64_t given_or(std::int64_t count, std::int64_t fallback) {
    return count > 0 ? count : fallback;
}

}  // namespace gresly
