#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"
#include "gresly/read/hardware/gpu_list.hpp"

#include <re2/re2.h>

namespace gresly {

std::optional<Listing> read_nvidia_list(const ListingText& text) {
    static const LazyRE2 gpu_line = {R"(\s*GPU (\d{1,4}): +(.+?) +\(UUID: *([^\s)]*).*)", RE2::Latin1};
    static const LazyRE2 mig_line = {R"(\s*MIG +(\S+) +Device +\d+:(?: +\(UUID: *([^\s)]*))?.*)", RE2::Latin1};
    static const LazyRE2 lost_line = {
        R"((?i)\s*Unable to determine the device handle for gpu ?(?:(\d{1,4}): +)?([0-9a-f:]+\.\d): .*)", RE2::Latin1};

    std::map<int, Gpu> gpus;
    int index = -1;
    bool reached_any = false;
    for (const std::string_view line : text.lines) {
        re2::StringPiece first;
        re2::StringPiece second;
        if (RE2::FullMatch(line, *gpu_line, &index, &first, &second)) {
            gpus[index] = {.name = std::string(first), .uuid = std::string(second), .at = text.span_of(first)};
            reached_any = true;
        } else if (RE2::FullMatch(line, *lost_line, &first, &second)) {
            index = parse_integer(first).value_or(index + 1);
            gpus[index] = {.pci_address = normal_pci_address(second), .lost = true, .at = text.span_of(trim(line))};
        } else if (index >= 0 && RE2::FullMatch(line, *mig_line, &first, &second)) {
            set_field(gpus[index], GpuField::mig_mode, "Enabled");
            gpus[index].mig->push_back({.profile = std::string(first), .uuid = std::string(second)});
        }
    }
    std::optional<Listing> listing = listing_of(gpus);
    if (listing && !reached_any) {
        listing->coverage = Coverage::some;
    }
    return listing;
}

std::optional<Listing> read_nvidia_driver_state(const ListingText& text) {
    static const LazyRE2 module = {R"(^\s*NVRM version: .*?Kernel Module\D*(?:x86_64|aarch64)?\s+(\d+\.[\d.]+))",
                                   RE2::Latin1};
    Listing listing;
    Machine& machine = listing.machine;
    for (const std::string_view whole_line : text.lines) {
        const std::string_view line = trim(whole_line);
        if (re2::StringPiece version; RE2::PartialMatch(line, *module, &version)) {
            machine.driver_version = Fact<std::string>::known(std::string(version), text.span_of(version));
        } else if (line.starts_with("Failed to initialize NVML: Driver/library version mismatch")) {
            machine.nvml = Fact<Nvml>::known(Nvml::version_mismatch, text.span_of(line));
        } else if (line.starts_with("Failed to initialize NVML: Driver Not Loaded") ||
                   line.starts_with("NVIDIA-SMI has failed because it couldn")) {
            machine.nvml = Fact<Nvml>::known(Nvml::driver_not_loaded, text.span_of(line));
        } else if (line.starts_with("NVIDIA-SMI couldn") && contains(line, "libnvidia-ml.so")) {
            machine.nvml = Fact<Nvml>::known(Nvml::no_library, text.span_of(line));
        }
    }
    return machine.nvml.is_known() || machine.driver_version.is_known() ? std::optional(listing) : std::nullopt;
}

}  // namespace gresly
