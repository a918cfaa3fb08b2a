#include "gresly/read/hardware/gpu_list.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gresly {
namespace {

/// A profile's "3g" follows from its eighths of the memory and its multiprocessors, on the A30, A100, H100, H200 and
/// B200.
std::optional<int> compute_slices(std::int64_t eighths, int multiprocessors) {
    // The RTX PRO 6000 splits into quarters, each of about 47 multiprocessors.
    if (eighths % 2 == 0 && eighths > 0 && (multiprocessors + 2) / (eighths / 2) >= 47 &&
        multiprocessors / (eighths / 2) <= 47) {
        return static_cast<int>(eighths / 2);
    }
    static const std::map<int, int> with_half_the_memory{{28, 2}, {42, 3}, {46, 3}, {60, 3}, {70, 3},
                                                         {56, 4}, {62, 4}, {64, 4}, {72, 4}};
    if (const auto found = with_half_the_memory.find(multiprocessors);
        eighths == 4 && found != with_half_the_memory.end()) {
        return found->second;
    }
    if (eighths == 1 || (eighths == 2 && multiprocessors < 28)) {
        return 1;
    }
    if (eighths == 2) {
        return 2;
    }
    if (eighths == 8) {
        return multiprocessors == 56 ? 4 : 7;
    }
    return std::nullopt;
}

std::string profile_of(const MigDevice& device, std::int64_t gpu_memory_mb) {
    if (gpu_memory_mb <= 0) {
        return "";
    }
    const std::int64_t eighths = (std::int64_t{device.memory_mb} * 8 + gpu_memory_mb - 1) / gpu_memory_mb;
    const std::int64_t gpu_gigabytes = (gpu_memory_mb + 1023) / 1024;
    const std::optional<int> slices = compute_slices(eighths, device.multiprocessors);
    return slices ? fmt::format("{}g.{}gb", *slices, (eighths * gpu_gigabytes + 4) / 8) : "";
}

}  // namespace

std::pair<std::string_view, std::string_view> split_at_colon(std::string_view line) {
    const std::size_t colon = std::min(line.find(':'), line.size());
    return {trim(line.substr(0, colon)), trim(line.substr(std::min(colon + 1, line.size())))};
}

std::optional<int> leading_number(std::string_view text) {
    return parse_integer(text.substr(0, text.find_first_not_of("0123456789")));
}

std::optional<Listing> listing_of(std::vector<Gpu> gpus) {
    if (gpus.empty() || gpus.size() > most_listed_gpus) {
        return std::nullopt;
    }
    const Span first = gpus.front().at;
    return Listing{.machine = {.gpus = Fact<std::vector<Gpu>>::known(std::move(gpus), first)}};
}

std::optional<Listing> listing_of(const std::map<int, Gpu>& gpus) {
    std::vector<Gpu> in_order;
    in_order.reserve(gpus.size());
    for (const auto& [index, gpu] : gpus) {
        in_order.push_back(gpu);
    }
    std::optional<Listing> listing = listing_of(std::move(in_order));
    if (listing && gpus.rbegin()->first >= std::ssize(gpus)) {
        listing->coverage = Coverage::some;
    }
    return listing;
}

void set_field(Gpu& gpu, GpuField field, std::string_view value) {
    if (value.empty() || value.starts_with('[') || value == "N/A" || value == "ERR!" || value.starts_with("Unknown") ||
        value.starts_with("???")) {
        return;
    }
    const std::optional<int> number = leading_number(value);
    switch (field) {
    case GpuField::name:
        gpu.name_is_cut = value.ends_with("...");
        gpu.name = trim(value.substr(0, value.size() - (gpu.name_is_cut ? 3 : 0)));
        break;
    case GpuField::uuid: gpu.uuid = value; break;
    case GpuField::minor: gpu.minor = number <= limits::index ? number : std::nullopt; break;
    case GpuField::pci_address: gpu.pci_address = normal_pci_address(value); break;
    case GpuField::memory: gpu.memory_mb = number; break;
    case GpuField::used_memory: gpu.used_memory_mb = number; break;
    case GpuField::percent_busy: gpu.percent_busy = number; break;
    case GpuField::compute_mode: gpu.exclusive_process = value.starts_with('E'); break;
    case GpuField::display: gpu.drives_display = value == "Enabled" || value == "On"; break;
    case GpuField::mig_mode:
        if (value == "Enabled" && !gpu.mig) {
            gpu.mig.emplace();
        }
        break;
    }
}

void set_mig_devices(Gpu& gpu, const std::vector<MigDevice>& devices) {
    if (devices.empty() || devices.size() > most_listed_gpus) {
        return;
    }
    gpu.mig.emplace();
    for (const MigDevice& device : devices) {
        MigInstance& instance = gpu.mig->emplace_back();
        if (std::ranges::count(devices, device.gpu_instance, &MigDevice::gpu_instance) == 1) {
            instance.profile = profile_of(device, gpu.memory_mb.value_or(0));
        }
        if (gpu.minor && std::max(device.gpu_instance, device.compute_instance) <= limits::index) {
            instance.capability_minors =
                mig_capability_minors(*gpu.minor, device.gpu_instance, device.compute_instance);
        }
    }
}

void set_health(Gpu& gpu, CardFaultKind kind, std::string_view value, Span at) {
    constexpr auto bad =
        std::to_array<std::string_view>({"Yes", "Reset", "Reboot", "Drain and Reset", "In Progress", "Not Started"});
    gpu.add_fault({kind, std::ranges::count(bad, value) > 0 ? 1 : parse_integer<std::int64_t>(value).value_or(0), at});
}

void note_failed_query(Gpu& gpu, std::string_view value, Span at) {
    if (contains(value, "GPU requires reset")) {
        gpu.add_fault({CardFaultKind::needs_reset, 1, at});
    } else if (contains(value, "GPU is lost")) {
        gpu.lost = true;
    } else if (contains(value, "Unknown Error") || contains(value, "ERR!")) {
        gpu.add_fault({CardFaultKind::query_fails, 1, at});
    }
}

}  // namespace gresly
