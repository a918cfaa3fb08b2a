#include "gresly/host/nvidia.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/host/nvml.hpp"
#include "gresly/host/system_files.hpp"
#include "gresly/host/watchdog.hpp"

#include <re2/re2.h>

#include "gresly/base/process.hpp"
#include <algorithm>
#include <unistd.h>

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
        if (labelled_value(information, "GPU Excluded:") == "Yes") {
            continue;
        }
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
    const auto is_nameless = [](const Gpu& gpu) { return gpu.lost && gpu.pci_address.empty(); };
    if (std::ssize(known_to_module) != std::ranges::count_if(gpus, is_nameless)) {
        return;
    }
    auto next = known_to_module.begin();
    for (Gpu& gpu : gpus) {
        if (is_nameless(gpu)) {
            gpu = *next++;
            gpu.lost = true;
        }
    }
}

/// A job's cgroup denies this process a card's file, and a container lacks it. A card whose file is open to it, and
/// that NVML does not count, is one that the module probed and could not start.
void add_cards_that_failed_to_start(std::vector<Gpu>& gpus, const std::vector<Gpu>& known_to_module,
                                    const std::string& root) {
    if (!environment_variable("SLURM_JOB_ID").empty() || std::ranges::count(gpus, "", &Gpu::pci_address) > 0) {
        return;
    }
    for (Gpu card : known_to_module) {
        if (card.minor && std::ranges::count(gpus, card.pci_address, &Gpu::pci_address) == 0 &&
            ::access((root + device_file_of(card)).c_str(), R_OK | W_OK) == 0) {
            card.lost = true;
            const auto place = std::ranges::upper_bound(gpus, card.pci_address, {}, &Gpu::pci_address) - gpus.begin();
            for (Gpu& other : gpus) {
                if (other.nvlinks) {
                    other.nvlinks->insert(other.nvlinks->begin() + std::min(place, std::ssize(*other.nvlinks)), 0);
                }
            }
            gpus.insert(gpus.begin() + place, std::move(card));
        }
    }
}

/// Only where this process sees all others, and the machine has had time to start it.
bool lacks_fabric_manager(const std::string& root) {
    constexpr int seconds_to_boot = 300;
    const std::string uptime = read_attribute(root + "/proc/uptime");
    if (names_in(root + "/proc/driver/nvidia-nvswitch/devices").empty() ||
        read_attribute(root + "/proc/2/comm") != "kthreadd" ||
        parse_integer(uptime.substr(0, uptime.find('.'))) < seconds_to_boot) {
        return false;
    }
    return std::ranges::none_of(names_in(root + "/proc"), [&](const std::string& process) {
        // The kernel keeps 15 characters of a name.
        return is_digit(process.front()) &&
               read_attribute(fmt::format("{}/proc/{}/comm", root, process)) == "nv-fabricmanage";
    });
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
    const bool lacks_some =
        answered && names_in(options.root + "/proc/driver/nvidia/gpus/").size() > report->gpus.size();
    const std::vector<Gpu> in_proc = gpus_in_proc(options, !answered || lost_some || lacks_some);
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
    add_cards_that_failed_to_start(report->gpus, in_proc, options.root);
    if (lacks_fabric_manager(options.root)) {
        detection.machine.lacks_fabric_manager = Fact<bool>::known(true, {});
        detection.notes.emplace_back("the machine has NVSwitches and no fabric manager runs, so CUDA cannot start");
    }
    if (present.size() > report->gpus.size()) {
        detection.hidden_gpus = static_cast<int>(present.size() - report->gpus.size());
        detection.notes.push_back(
            fmt::format("this process cannot see {} of the machine's {}, as happens inside a job or a container",
                        detection.hidden_gpus, counted(std::ssize(present), "GPU")));
    }
    return std::move(report->gpus);
}

}  // namespace gresly
