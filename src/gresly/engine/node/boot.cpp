#include "gresly/engine/node/boot.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>

namespace gresly::node_boot {

std::uint64_t Resource::total() const {
    std::uint64_t sum = 0;
    for (const Record& record : records) {
        sum = add_counts(sum, record.count);
    }
    return sum;
}

Resource* Boot::resource(std::string_view name) {
    const auto found = std::ranges::find(resources, name, &Resource::name);
    return found == resources.end() ? nullptr : &*found;
}

bool Boot::overrides_hardware() const {
    const Setting* const older = setup.controller->find("FastSchedule");
    return setup.controller->lists("SlurmdParameters", "config_overrides") || (older != nullptr && older->value == "2");
}

bool Boot::slurmd_has(std::string_view parameter) const {
    const NodeLine* const line = setup.definition;
    return setup.config.slurm->lists("SlurmdParameters", parameter) ||
           (line != nullptr && line->parameters && contains_ignoring_case(line->parameters->value, parameter));
}

void Boot::note(node_reason::Cause cause) {
    if (runs()) {
        result.reasons.push_back({std::move(cause), NodeEffect::none});
    }
}

void Boot::stop(node_reason::Cause cause) {
    if (runs()) {
        result.reasons.push_back({std::move(cause), NodeEffect::stops_slurmd});
        result.slurmd_starts = false;
        result.state = NodeState::down;
    }
}

void Boot::drain(node_reason::Cause cause, std::string_view text) {
    if (result.reason.empty()) {
        result.reason = text;
    }
    result.reasons.push_back({std::move(cause), NodeEffect::drains});
    result.state = NodeState::drained;
}

void append_devices(const Record& record, std::vector<Record>& devices) {
    if (record.joined) {
        devices.push_back(record);
        return;
    }
    Record single = record;
    single.count = record.count / record.device.files.size();
    single.device.files.clear();
    for (const std::string& file : record.device.files) {
        devices.push_back(single);
        devices.back().device.files = {file};
    }
}

std::uint64_t add_counts(std::uint64_t left, std::uint64_t right) {
    return std::min<std::uint64_t>(left + right, largest_gres_count);
}

}  // namespace gresly::node_boot
