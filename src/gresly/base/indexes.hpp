#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// A set of cores, CPUs or devices: ascending, with no repeats.
using Indexes = std::vector<int>;

/// Reads "0-3,8". Nothing if it is ill-formed, descends or passes `limits::index`.
std::optional<Indexes> parse_indexes(std::string_view text);
/// "0-3,8".
std::string format_indexes(const Indexes& indexes);
/// `count` indexes from `first` on.
Indexes index_range(int first, int count);

}  // namespace gresly
