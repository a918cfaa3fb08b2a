#include "gresly/host/detect.hpp"

#include "gresly/host/cpus.hpp"
#include "gresly/host/nvidia.hpp"
#include "gresly/host/pci.hpp"
#include "gresly/host/slurm_plugins.hpp"
#include "gresly/host/system_files.hpp"
#include "gresly/model/cpu_numbering.hpp"

#include <fmt/core.h>

#include "gresly/catalogue/card_faults.hpp"
#include <algorithm>

namespace gresly {
namespace {

void place_gpu(Gpu& gpu, const DetectOptions& options, const Machine& machine) {
    // NVML clips its answer to this process's cgroup, and sysfs does not.
    if (std::optional<Indexes> cpus = cpus_near_card(options.root, gpu.pci_address)) {
        gpu.cpus = std::move(cpus);
    }
    if (gpu.cpus) {
        gpu.cores = cores_of_cpus(*gpu.cpus, machine.core_of_cpu.or_empty());
    }
    gpu.has_device_file = gpu.minor && path_exists(options.root + device_file_of(gpu));
}

void add_notes_on(const Gpu& gpu, std::size_t index, std::vector<std::string>& notes) {
    for (const CardFault& fault : gpu.faults) {
        notes.push_back(fmt::format("GPU {} {}", index, describe(fault)));
    }
    if (gpu.lost) {
        notes.push_back(
            fmt::format("the driver has lost GPU {}; look for an Xid in dmesg, and power-cycle the machine", index));
    } else if (gpu.minor && gpu.has_device_file == false) {
        notes.push_back(fmt::format("{} does not exist, and slurmd will not start without it", device_file_of(gpu)));
    } else if (gpu.mig && gpu.mig->empty()) {
        notes.push_back(fmt::format("GPU {} is in MIG mode and has no instances, so no job can use it", index));
    } else if (!gpu.minor && gpu.vendor != Vendor::nvidia) {
        notes.push_back(fmt::format("no kernel driver serves GPU {}", index));
    }
}

}  // namespace

std::string this_host_name(const std::string& root) {
    const std::string name = read_attribute(root + "/proc/sys/kernel/hostname");
    return name.empty() ? "localhost" : name.substr(0, name.find('.'));
}

Detection detect_machine(const DetectOptions& options) {
    Detection detection{.host = this_host_name(options.root),
                        .slurm_has_nvml_plugin = slurm_has_nvml_plugin(options.root)};
    detect_cpus(options, detection);

    std::vector<Gpu> cards = gpus_on_pci_bus(options.root);
    const auto others =
        std::ranges::stable_partition(cards, [](const Gpu& card) { return card.vendor == Vendor::nvidia; });
    std::vector<Gpu> gpus = detect_nvidia_gpus(options, {cards.begin(), others.begin()}, detection);
    gpus.insert(gpus.end(), others.begin(), others.end());
    for (std::size_t i = 0; i < gpus.size(); ++i) {
        place_gpu(gpus[i], options, detection.machine);
        if (gpus[i].nvlinks) {
            gpus[i].nvlinks->resize(gpus.size());
        }
        add_notes_on(gpus[i], i, detection.notes);
    }
    Machine& machine = detection.machine;
    machine.gpus = Fact<std::vector<Gpu>>::known(std::move(gpus), {});
    const bool driver_is_at_fault = machine.nvml.value_or(Nvml::ok) == Nvml::driver_not_loaded ||
                                    machine.nvml.value_or(Nvml::ok) == Nvml::version_mismatch;
    if (detection.slurm_has_nvml_plugin == false && !driver_is_at_fault) {
        machine.nvml = Fact<Nvml>::known(Nvml::no_plugin, {});
    }
    return detection;
}

}  // namespace gresly
