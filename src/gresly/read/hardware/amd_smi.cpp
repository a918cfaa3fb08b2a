#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"
#include "gresly/read/hardware/gpu_list.hpp"

namespace gresly {

std::optional<Listing> read_amd_smi(const ListingText& text) {
    std::map<int, Gpu> gpus;
    Gpu* gpu = nullptr;
    std::string_view section;
    bool has_own_key = false;
    for (const std::string_view line : text.lines) {
        const auto [key, value] = split_at_colon(line);
        if (const std::optional<int> index = parse_integer(value); key == "GPU" && index >= 0) {
            gpu = &gpus.try_emplace(*index, Gpu{.vendor = Vendor::amd, .at = text.span_of(trim(line))}).first->second;
        } else if (gpu == nullptr || value.empty()) {
            section = key;
        } else if (key == "BDF" || key == "MARKET_NAME") {
            set_field(*gpu, key == "BDF" ? GpuField::pci_address : GpuField::name, value);
            has_own_key = true;
        } else if (key == "TOTAL_UNCORRECTABLE_COUNT") {
            set_health(*gpu, CardFaultKind::uncorrectable_ecc, value, text.span_of(trim(line)));
            has_own_key = true;
        } else if (section == "NUMA" && key == "NODE") {
            gpu->numa_node = leading_number(value);
        } else if (section == "VRAM" && key == "SIZE") {
            set_field(*gpu, GpuField::memory, value);
        }
    }
    return has_own_key ? listing_of(gpus) : std::nullopt;
}

}  // namespace gresly
