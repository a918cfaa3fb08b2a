#include "gresly/engine/job/device_names.hpp"

#include "gresly/base/text.hpp"
#include "gresly/engine/job/free_resources.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace gresly {

Indexes devices_in(const NodeGrant& grant) {
    Indexes devices = grant.gpus;
    for (const DeviceShare& share : grant.shares) {
        devices.push_back(share.device);
    }
    std::ranges::sort(devices);
    devices.erase(std::ranges::unique(devices).begin(), devices.end());
    return devices;
}

std::string device_names(const Indexes& gpus, const NodeKind& kind, const std::optional<Indexes>& permitted) {
    std::vector<std::string> names;
    for (const int gpu : gpus) {
        const std::string& id = device_of(kind, gpu).unique_id;
        const auto ordinal = permitted ? std::ranges::lower_bound(*permitted, gpu) - permitted->begin() : gpu;
        names.push_back(id.empty() ? std::to_string(ordinal) : id);
    }
    return join(names, ",");
}

std::string comma_list(const Indexes& indexes) {
    return fmt::format("{}", fmt::join(indexes, ","));
}

}  // namespace gresly
