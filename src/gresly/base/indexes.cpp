#include "gresly/base/indexes.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gresly {

std::optional<Indexes> parse_indexes(std::string_view text) {
    std::vector<std::pair<int, int>> ranges;
    for (const std::string_view range : split(text, ',')) {
        const std::size_t dash = range.find('-');
        const auto first = parse_integer(range.substr(0, dash));
        const auto last = dash == std::string_view::npos ? first : parse_integer(range.substr(dash + 1));
        if (!first || !last || *first > *last || *last > limits::index) {
            return std::nullopt;
        }
        ranges.emplace_back(*first, *last);
    }
    std::ranges::sort(ranges);
    Indexes indexes;
    for (const auto& [first, last] : ranges) {
        for (int i = indexes.empty() ? first : std::max(first, indexes.back() + 1); i <= last; ++i) {
            indexes.push_back(i);
        }
    }
    return indexes;
}

std::string format_indexes(const Indexes& indexes) {
    std::string text;
    for (std::size_t first = 0; first < indexes.size();) {
        std::size_t last = first;
        while (last + 1 < indexes.size() && indexes[last + 1] == indexes[last] + 1) {
            ++last;
        }
        text.append(text.empty() ? "" : ",").append(std::to_string(indexes[first]));
        if (last > first) {
            text.append("-").append(std::to_string(indexes[last]));
        }
        first = last + 1;
    }
    return text;
}

Indexes index_range(int first, int count) {
    Indexes indexes(static_cast<std::size_t>(std::max(count, 0)));
    std::iota(indexes.begin(), indexes.end(), first);
    return indexes;
}

}  // namespace gresly
