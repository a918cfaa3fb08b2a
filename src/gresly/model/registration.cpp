#include "gresly/model/registration.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>
#include <array>

namespace gresly {

std::string Registration::reason_for(std::string_view node) const {
    return replace_all(reason, node_name_placeholder, node);
}

const NodeResource* Registration::resource(std::string_view name) const {
    const auto found = std::ranges::find(resources, name, &NodeResource::name);
    return found == resources.end() ? nullptr : &*found;
}

const NodeReason* Registration::failure() const {
    const auto found =
        std::ranges::find_if(reasons, [](const NodeReason& each) { return each.effect != NodeEffect::none; });
    return found == reasons.end() ? nullptr : &*found;
}

std::string_view name_of(NodeState state) {
    constexpr std::array<std::string_view, 4> names{"idle", "drained", "down", "unknown"};
    return names.at(static_cast<std::size_t>(state));
}

std::string_view name_of(Detector detector) {
    constexpr std::array<std::string_view, 7> names{"off", "nvml", "nvidia", "rsmi", "oneapi", "nrt", "full"};
    return names.at(static_cast<std::size_t>(detector));
}

Vendor vendor_of(Detector detector) {
    switch (detector) {
    case Detector::rsmi: return Vendor::amd;
    case Detector::oneapi: return Vendor::intel;
    case Detector::nrt: return Vendor::aws;
    default: return Vendor::nvidia;
    }
}

std::optional<Detector> parse_detector(std::string_view value) {
    for (const Detector each :
         {Detector::nvml, Detector::rsmi, Detector::oneapi, Detector::nrt, Detector::nvidia, Detector::full}) {
        if (contains_ignoring_case(value, name_of(each))) {
            return each;
        }
    }
    return equal_ignoring_case(value, name_of(Detector::off)) ? std::optional(Detector::off) : std::nullopt;
}

std::string detected_type(std::string_view product_name) {
    return replace_all(to_lower(product_name), " ", "_");
}

}  // namespace gresly
