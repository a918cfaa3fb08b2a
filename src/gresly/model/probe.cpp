#include "gresly/model/probe.hpp"

#include <algorithm>

namespace gresly {

Indexes ProbedRank::where(std::optional<bool> ProbedGpu::* property) const {
    Indexes found = index_range(0, static_cast<int>(gpus.size()));
    std::erase_if(found, [&](int index) { return gpus[static_cast<std::size_t>(index)].*property != true; });
    return found;
}

std::vector<int> ProbedRank::counted() const {
    std::vector<int> found = index_range(0, static_cast<int>(gpus.size()));
    const auto ordinal = [&](int index) { return gpus[static_cast<std::size_t>(index)].ordinal; };
    std::erase_if(found, [&](int index) { return !ordinal(index); });
    std::ranges::sort(found, {}, ordinal);
    return found;
}

}  // namespace gresly
