#include "gresly/engine/job/spread.hpp"

#include <algorithm>

namespace gresly {

std::vector<std::int64_t> spread_evenly(std::int64_t total, std::span<const std::int64_t> caps) {
    std::vector<std::int64_t> counts(caps.size());
    for (auto open = std::ssize(caps); total > 0 && open > 0;) {
        const std::int64_t each = std::max<std::int64_t>(total / open, 1);
        open = 0;
        for (std::size_t index = 0; index < caps.size(); ++index) {
            const std::int64_t dealt = std::min({each, total, caps[index] - counts[index]});
            counts[index] += dealt;
            total -= dealt;
            open += counts[index] < caps[index] ? 1 : 0;
        }
    }
    return counts;
}

std::vector<std::int64_t> fill_in_turn(std::int64_t total, std::span<const std::int64_t> caps) {
    std::vector<std::int64_t> counts(caps.size());
    for (const std::int64_t each : {std::int64_t{1}, total}) {
        for (std::size_t index = 0; index < caps.size(); ++index) {
            const std::int64_t dealt = std::min({each, total, caps[index] - counts[index]});
            counts[index] += dealt;
            total -= dealt;
        }
    }
    return counts;
}

}  // namespace gresly
