#include "gresly/engine/node/gpu_names.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>

namespace gresly::node_boot {
namespace {

/// Whether a name that was cut short may hold the type in full.
bool may_hold(std::string_view seen, std::string_view type) {
    const bool shows_model = std::ranges::any_of(seen, is_digit);
    if (!shows_model || equal_ignoring_case(type.substr(type.size() - std::min<std::size_t>(type.size(), 2)), "gb")) {
        return true;
    }
    for (std::size_t length = 1; length <= std::min(seen.size(), type.size()); ++length) {
        if (equal_ignoring_case(seen.substr(seen.size() - length), type.substr(0, length))) {
            return true;
        }
    }
    return false;
}

}  // namespace

std::vector<std::string> assign_types(std::span<const NodeDevice> detected, const Machine& machine,
                                      std::vector<WantedType> wanted) {
    std::ranges::stable_sort(wanted, std::greater(), [](const WantedType& each) { return each.type.size(); });
    std::vector<std::string> types(detected.size());
    const auto assign = [&](std::size_t index, auto fits) {
        if (const auto found = std::ranges::find_if(wanted, fits); found != wanted.end()) {
            types[index] = found->type;
            found->count -= found->count > 0 ? 1 : 0;
        }
    };
    for (std::size_t index = 0; index < detected.size(); ++index) {
        assign(index, [&](const WantedType& each) { return contains_ignoring_case(detected[index].type, each.type); });
    }
    for (std::size_t index = 0; index < detected.size(); ++index) {
        const Gpu& gpu = (*machine.gpus)[*detected[index].gpu];
        if (types[index].empty() && (gpu.name.empty() || gpu.name_is_cut)) {
            assign(index, [&](const WantedType& each) {
                return each.count > 0 && may_hold(detected_type(gpu.name), each.type);
            });
        }
    }
    return types;
}

}  // namespace gresly::node_boot
