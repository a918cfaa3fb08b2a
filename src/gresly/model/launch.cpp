#include "gresly/model/launch.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace gresly {
namespace {

void add_indexes(Indexes& all, const std::vector<int>& more) {
    all.insert(all.end(), more.begin(), more.end());
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
}

}  // namespace

Indexes Process::opens() const {
    Indexes result;
    for (const int ordinal : choice.ordinals) {
        if (std::cmp_less(ordinal, view.gpus.or_empty().size())) {
            result.push_back(view.gpus.or_empty()[static_cast<std::size_t>(ordinal)]);
        }
    }
    std::ranges::sort(result);
    return result;
}

Indexes Process::lacks() const {
    Indexes result;
    std::ranges::copy_if(choice.ordinals, std::back_inserter(result), [this](int ordinal) {
        return view.gpus.has_value() && std::cmp_greater_equal(ordinal, view.gpus.or_empty().size());
    });
    return result;
}

GpuUse gpu_use(std::span<const Process> processes) {
    GpuUse result;
    Indexes seen;
    for (const Process& process : processes) {
        add_indexes(seen, process.view.gpus.or_empty());
        add_indexes(result.opens, process.opens());
        add_indexes(result.lacks, process.lacks());
    }
    const auto is_told = [](const Process& process) { return process.view.gpus.has_value(); };
    if (!processes.empty() && std::ranges::all_of(processes, is_told)) {
        result.sees = std::move(seen);
    }
    return result;
}

}  // namespace gresly
