#pragma once

#include "gresly/base/text.hpp"
#include "gresly/model/hardware.hpp"

#include <fmt/core.h>

#include <string>
#include <vector>

namespace gresly {

/// A line for each GPU, with the properties that are known.
inline std::vector<std::string> gpu_lines(const std::vector<Gpu>& gpus) {
    std::vector<std::string> lines;
    for (const Gpu& gpu : gpus) {
        std::string line =
            gpu.name.empty() ? std::string(name_of(gpu.vendor)) : gpu.name + (gpu.name_is_cut ? "..." : "");
        const auto add = [&](bool known, const std::string& text) { line += known ? " " + text : ""; };
        add(gpu.minor.has_value(), device_file_of(gpu));
        add(!gpu.pci_address.empty(), gpu.pci_address);
        add(!gpu.uuid.empty(), gpu.uuid);
        add(gpu.cores.has_value(), "cores=" + format_indexes(gpu.cores.value_or(Indexes())));
        add(gpu.cpus && !gpu.cores, "cpus=" + format_indexes(gpu.cpus.value_or(Indexes())));
        add(gpu.numa_node.has_value(), fmt::format("numa={}", gpu.numa_node.value_or(0)));
        add(gpu.memory_mb.has_value(), fmt::format("{}MB", gpu.memory_mb.value_or(0)));
        add(gpu.mig.has_value(), "mig");
        for (const MigInstance& instance : gpu.mig.value_or(std::vector<MigInstance>())) {
            line += ":" + instance.profile;
        }
        add(gpu.has_device_file == false, "no-file");
        add(gpu.lost, "lost");
        lines.push_back(line);
    }
    return lines;
}

}  // namespace gresly
