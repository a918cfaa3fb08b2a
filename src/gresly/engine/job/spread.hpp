#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gresly {

/// Deals `total` one at a time round the places that are below their caps. What fits nowhere is left over.
std::vector<std::int64_t> spread_evenly(std::int64_t total, std::span<const std::int64_t> caps);

/// Gives each place one, and then fills them in turn.
std::vector<std::int64_t> fill_in_turn(std::int64_t total, std::span<const std::int64_t> caps);

}  // namespace gresly
