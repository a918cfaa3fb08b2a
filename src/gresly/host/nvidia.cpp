#include "gresly/host/nvidia.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/host/nvml.hpp"
#include "gresly/host/system_files.hpp"
#include "gresly/host/watchdog.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace gresly {
namespace {

std::string labelled_value(std::string_view information, std::string_view label) {
    for (const std::string_view line : split_lines(information)) {
        // The driver prints question marks for what it has not yet asked the card.
        if (line.starts_with(label) && !contains(line, "???")) {
            return std::string(trim(line.substr(label.size())));
        }
    }
    return "";
}

/// Reading these files wakes the cards, so it can hang as NVML can.
std::vector<Gpu> gpus_in_proc(const DetectOptions& options, bool may_read) {
    using Texts = std::array<std::array<char, 1024>, 64>;
    const std::string folder = options.root + "/proc/driver/nvidia/gpus/";
    std::vector<std::string> addresses = names_in(folder);
    addresses.resize(std::min(addresses.size(), std::tuple_size_v<Texts>));
    const auto read_all = [&](Texts& texts) {
        for (std::size_t i = 0; i < addresses.size(); ++i) {
            read_attribute(folder + addresses[i] + "/information").copy(texts.at(i).data(), texts.at(i).size() - 1);
        }
    };
    const auto texts =
        may_read && !addresses.empty()
            ? ask_with_timeout<Texts>(read_all,
                                      std::min<std::chrono::milliseconds>(options.timeout, std::chrono::seconds(3)))
            : fail("not read");
    std::vector<Gpu> gpus;
    for (std::size_t i = 0; i < addresses.size(); ++i) {
        const std::string_view information = texts ? (*texts)->at(i).data() : "";
        gpus.push_back({.name = labelled_value(information, "Model:"),
                        .minor = parse_integer(labelled_value(information, "Device Minor:")),
                        .uuid = labelled_value(information, "GPU UUID:"),
                        .pci_address = normal_pci_address(addresses[i])});
    }
    return gpus;
}

std::string kernel_module_version(const std::string& root) {
    static const LazyRE2 number = {R"(^NVRM version:.*?\s(\d+\.[\d.]+)\s)"};
    std::string version;
    RE2::PartialMatch(read_attribute(root + "/proc/driver/nvidia/version"), *number, &version);
    return version;
}

/// NVML says nothing of a lost GPU, but the kernel module still does.
void identify_lost_gpus(std::vector<Gpu>& gpus, std::vector<Gpu> known_to_module) {
    std::erase_if(known_to_module,
                  [&](const Gpu& each) { return std::ranges::count(gpus, each.pci_address, &Gpu::pci_address) > 0; });
    if (std::ssize(known_to_module) != std::ranges::count(gpus, true, &Gpu::lost)) {
        return;
    }
    auto next = known_to_module.begin();
    for (Gpu& gpu : gpus) {
        if (gpu.lost) {
            gpu = *next++;
            gpu.lost = true;
        }
    }
}

std::string note_on(Nvml state) {
    switch (state) {
    case Nvml::driver_not_loaded: return "NVIDIA's kernel module is not loaded, so no job can use these GPUs";
    case Nvml::version_mismatch:
        return "NVIDIA's library and kernel module are of different versions, so no job can use these GPUs until the "
               "machine is rebooted";
    default: return "NVIDIA's library libnvidia-ml.so.1 was not found, so NVLinks and MIG instances are not shown";
    }
}

}  // namespace

std::vector<Gpu> detect_nvidia_gpus(const DetectOptions& options, const std::vector<Gpu>& on_bus,
                                    Detection& detection) {
    Result<NvmlReport> report = ask_nvml(options.nvml_library, options.timeout);
    const bool answered = report && (report->state == Nvml::ok || report->state == Nvml::no_dev_symlink);
    const bool lost_some = answered && std::ranges::any_of(report->gpus, &Gpu::lost);
    const std::vector<Gpu> in_proc = gpus_in_proc(options, !answered || lost_some);
    const std::vector<Gpu>& present = in_proc.empty() ? on_bus : in_proc;

    if (const std::string version = answered ? report->driver_version : kernel_module_version(options.root);
        !version.empty()) {
        detection.machine.driver_version = Fact<std::string>::known(version, {});
    }
    if (!report) {
        detection.notes.push_back(fmt::format("NVIDIA's driver {}; see dmesg for its errors", report.error().message));
        return present;
    }
    const Nvml state = !answered && in_proc.empty() && !on_bus.empty() ? Nvml::driver_not_loaded : report->state;
    detection.machine.nvml = Fact<Nvml>::known(state, {});
    if (!answered) {
        if (!present.empty() || state == Nvml::version_mismatch) {
            detection.notes.push_back(note_on(state));
        }
        return present;
    }
    identify_lost_gpus(report->gpus, in_proc);
    if (present.size() > report->gpus.size()) {
        detection.hidden_gpus = static_cast<int>(present.size() - report->gpus.size());
        detection.notes.push_back(
            fmt::format("this process cannot see {} of the machine's {}, as happens inside a job or a container",
                        detection.hidden_gpus, counted(std::ssize(present), "GPU")));
    }
    return std::move(report->gpus);
}

}  // namespace gresly
