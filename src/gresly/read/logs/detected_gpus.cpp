#include "gresly/read/logs/detected_gpus.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

namespace gresly {
namespace {

/// Slurm marks a GPU's own place in the driver's order with -1 among its links.
void set_links(Gpu& gpu, std::string_view links, std::optional<int>& index) {
    std::vector<int> counts;
    for (const std::string_view field : split(links, ',')) {
        const std::optional<int> count = parse_integer(field);
        if (!count) {
            return;
        }
        index = *count < 0 ? static_cast<int>(counts.size()) : index;
        counts.push_back(std::max(*count, 0));
    }
    gpu.nvlinks = std::move(counts);
}

void set_device_file(Gpu& gpu, std::string_view path) {
    static const Pattern device(R"(^/dev/(?:nvidia|dri/renderD)(\d+)$)");
    gpu.minor = parse_integer(device.group_in(path));
    gpu.vendor = contains(path, "renderD") ? Vendor::amd : Vendor::nvidia;
}

/// At debug2, slurmd gives each GPU a block of lines.
std::vector<Gpu> gpus_from_blocks(SourceView log, std::span<const std::string_view> messages) {
    static const Pattern field(R"(  (Name|UUID|NVLinks|Device File|Core Affinity Range - Abs)[^:]*: (\S+))");
    static const Pattern first_line(R"(GPU index (\d+):)");
    std::vector<Gpu> gpus;
    for (const std::string_view message : messages) {
        if (const std::string_view index = first_line.group_in(message); !index.empty()) {
            gpus.resize(index == "0" ? 0 : gpus.size());
            gpus.push_back({.at = log.span_of(message)});
        }
        const auto groups = field.find(message);
        if (!groups || gpus.empty()) {
            continue;
        }
        const auto [key, value] = std::pair((*groups)[1], (*groups)[2]);
        std::optional<int> place;
        if (key == "Name") {
            gpus.back().name = value;
        } else if (key == "UUID") {
            gpus.back().uuid = value;
        } else if (key == "NVLinks") {
            set_links(gpus.back(), value, place);
        } else if (key == "Device File") {
            set_device_file(gpus.back(), value);
        } else if (key.starts_with("Core")) {
            gpus.back().cores = parse_indexes(value);
        }
    }
    return gpus;
}

/// A record's type is the detected name only under the heading of the ignored GPUs; elsewhere it is the configured one.
std::vector<Gpu> gpus_from_records(SourceView log, std::span<const std::string_view> messages) {
    static const Pattern record(R"(GRES\[gpu\] Type:(\S+) Count:1 Cores\(\d+\):(\S+) +Links:(\S+) .*File:(/\S+))");
    std::map<int, Gpu> by_place;
    bool ignored = false;
    for (const std::string_view message : messages) {
        const auto groups = record.find(message);
        if (!groups) {
            ignored = contains(message, "are being ignored") || (ignored && contains(message, "GRES["));
            continue;
        }
        Gpu gpu{.cores = parse_indexes((*groups)[2]), .at = log.span_of((*groups)[0])};
        gpu.name = ignored && (*groups)[1] != "(null)" ? (*groups)[1] : "";
        set_device_file(gpu, (*groups)[4]);
        std::optional<int> place;
        set_links(gpu, (*groups)[3], place);
        // Only NVML gives links. Other vendors' GPUs are listed in the order of their files.
        place = place || gpu.vendor == Vendor::nvidia ? place : gpu.minor;
        if (place && gpu.minor && (ignored || !by_place.contains(*place))) {
            by_place.insert_or_assign(*place, std::move(gpu));
        }
    }
    std::vector<Gpu> gpus;
    gpus.reserve(by_place.size());
    for (auto& [place, gpu] : by_place) {
        gpus.push_back(std::move(gpu));
    }
    return gpus;
}

}  // namespace

bool shows_mig(std::span<const std::string_view> messages) {
    return std::ranges::any_of(messages, [](std::string_view message) {
        return contains(message, "nvidia-caps") || contains(message, "MIG mode: enabled");
    });
}

std::vector<Gpu> read_detected_gpus(SourceView log, std::span<const std::string_view> messages) {
    std::vector<Gpu> gpus = gpus_from_blocks(log, messages);
    return gpus.empty() ? gpus_from_records(log, messages) : gpus;
}

}  // namespace gresly
