#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"
#include "gresly/read/hardware/gpu_list.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace gresly {

std::optional<Listing> read_lspci(const ListingText& text) {
    static const LazyRE2 card = {
        R"(\s*([0-9a-f:]{5,}\.\d) (?:VGA compatible controller|3D controller|Display controller|Processing accelerators))"
        R"((?: \[\w+\])?: (NVIDIA Corporation|Advanced Micro Devices, Inc\. \[AMD/ATI\]|Intel Corporation) (.*))",
        RE2::Latin1};
    static const LazyRE2 model = {R"(\[([^\]:]+)\])", RE2::Latin1};
    std::vector<Gpu> gpus;
    for (const std::string_view line : text.lines) {
        re2::StringPiece address;
        re2::StringPiece maker;
        re2::StringPiece rest;
        // Most of Intel's are the processor's own graphics.
        if (RE2::FullMatch(line, *card, &address, &maker, &rest) &&
            (!maker.starts_with("Intel") || contains(rest, "Data Center GPU") || contains(rest, "Ponte Vecchio"))) {
            const Vendor other = maker.starts_with("Intel") ? Vendor::intel : Vendor::amd;
            Gpu gpu{.vendor = maker.starts_with("NVIDIA") ? Vendor::nvidia : other,
                    .pci_address = normal_pci_address(address),
                    // A card that has fallen off the bus answers every read with ones.
                    .lost = contains(rest, "(rev ff)"),
                    .at = text.span_of(trim(line))};
            RE2::PartialMatch(rest, *model, &gpu.name);
            gpus.push_back(std::move(gpu));
        }
    }
    // Beside NVIDIA's cards, AMD's is the processor's own graphics.
    if (std::ranges::count(gpus, Vendor::nvidia, &Gpu::vendor) > 0) {
        std::erase_if(gpus,
                      [](const Gpu& gpu) { return gpu.vendor == Vendor::amd && !contains(gpu.name, "Instinct"); });
    }
    std::optional<Listing> listing = listing_of(std::move(gpus));
    if (listing) {
        listing->source = ListingSource::bus;
        // Data-centre cards are 3D controllers, and others VGA ones.
        const bool one_class_only =
            contains_ignoring_case(text.command, "vga") != contains_ignoring_case(text.command, "3d");
        listing->coverage = one_class_only ? Coverage::some : Coverage::whole;
    }
    return listing;
}

}  // namespace gresly
