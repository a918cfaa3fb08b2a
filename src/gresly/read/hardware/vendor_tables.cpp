#include "gresly/base/json_tree.hpp"
#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"
#include "gresly/read/hardware/gpu_list.hpp"

#include <map>

namespace gresly {

std::optional<Listing> read_amd_table(const ListingText& text) {
    static const Pattern first_line(R"(^\s*\| ([\da-fA-F]{4}:[\da-fA-F:.]+) +([^|]*?) *\|(?:.*C +(\d+) )?)");
    std::vector<Gpu> gpus;
    for (const std::string_view line : text.lines) {
        if (const std::optional<Groups> found = first_line.find(line); found && gpus.size() < most_listed_gpus) {
            Gpu& gpu = gpus.emplace_back(Gpu{.vendor = Vendor::amd, .at = text.span_of((*found)[1])});
            set_field(gpu, GpuField::pci_address, (*found)[1]);
            set_field(gpu, GpuField::name, (*found)[2]);
            set_health(gpu, CardFaultKind::uncorrectable_ecc, (*found)[3], gpu.at);
        }
    }
    return listing_of(std::move(gpus));
}

std::optional<Listing> read_amd_json(SourceView source) {
    const Result<JsonNode> root = parse_json_tree(source);
    if (!root) {
        return std::nullopt;
    }
    std::map<int, Gpu> gpus;
    for (const JsonNode& entry : (root->is(JsonNode::Kind::array) ? *root : (*root)["gpu_data"]).children) {
        const JsonNode& address = entry["bdf"] ? entry["bdf"] : entry["bus"]["bdf"];
        if (const std::optional<int> index = parse_integer(entry["gpu"].text); index >= 0 && address) {
            Gpu& gpu = gpus[*index] = {.vendor = Vendor::amd, .at = address.at};
            set_field(gpu, GpuField::pci_address, address.text);
            set_field(gpu, GpuField::name, entry["asic"]["market_name"].text);
        }
    }
    return listing_of(gpus);
}

std::optional<Listing> read_xpu_smi(const ListingText& text) {
    static const Pattern row(R"(^\s*\| *(\d*) *\| (Device Name|PCI BDF Address): *(.*?) *\|)");
    std::map<int, Gpu> gpus;
    Gpu* gpu = nullptr;
    for (const std::string_view line : text.lines) {
        const std::optional<Groups> found = row.find(line);
        if (const std::optional<int> index = found ? parse_integer((*found)[1]) : std::nullopt) {
            gpu = &(gpus[*index] = {.vendor = Vendor::intel, .at = text.span_of((*found)[3])});
        }
        if (found && gpu != nullptr) {
            set_field(*gpu, (*found)[2] == "Device Name" ? GpuField::name : GpuField::pci_address, (*found)[3]);
        }
    }
    return listing_of(gpus);
}

}  // namespace gresly
