#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"
#include "gresly/read/hardware/gpu_list.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace gresly {
namespace {

std::optional<GpuField> csv_field(std::string_view heading) {
    static const std::map<std::string_view, GpuField> fields{{"name", GpuField::name},
                                                             {"gpu_name", GpuField::name},
                                                             {"uuid", GpuField::uuid},
                                                             {"gpu_uuid", GpuField::uuid},
                                                             {"pci.bus_id", GpuField::pci_address},
                                                             {"gpu_bus_id", GpuField::pci_address},
                                                             {"minor_number", GpuField::minor},
                                                             {"memory.total", GpuField::memory},
                                                             {"memory.used", GpuField::used_memory},
                                                             {"utilization.gpu", GpuField::percent_busy},
                                                             {"compute_mode", GpuField::compute_mode},
                                                             {"display_active", GpuField::display},
                                                             {"mig.mode.current", GpuField::mig_mode}};
    const auto found = fields.find(heading.substr(0, heading.find(" [")));
    return found == fields.end() ? std::nullopt : std::optional(found->second);
}

void read_csv_health(Gpu& gpu, std::string_view heading, std::string_view cell, Span at) {
    using enum CardFaultKind;
    static const std::map<std::string_view, CardFaultKind> fields{
        {"remapped_rows.failure", remap_failed},  {"remapped_rows.pending", remap_pending},
        {"retired_pages.pending", remap_pending}, {"reset_status.reset_required", needs_reset},
        {"gpu_recovery_action", needs_reset},     {"fabric.state", fabric_not_ready}};
    note_failed_query(gpu, cell, at);
    if (const auto found = fields.find(heading); found != fields.end()) {
        set_health(gpu, found->second, cell, at);
    } else if (heading.starts_with("ecc.errors.uncorrected.volatile.")) {
        set_health(gpu, uncorrectable_ecc, cell, at);
    }
}

std::vector<std::string_view> csv_cells(std::string_view line) {
    std::vector<std::string_view> cells = split_outside_brackets(line, ',');
    std::ranges::transform(cells, cells.begin(), trim);
    return cells;
}

/// Other programs' tables have a "name" and an "index" too, and --query-compute-apps has a row a process.
bool is_csv_heading(std::string_view line) {
    static const LazyRE2 shape = {R"([a-z][\w.]*(?: \[[^\]]*\])?(?:, [a-zA-Z][\w.]*(?: \[[^\]]*\])?)*\s*)"};
    static const LazyRE2 own_field = {
        R"(\b(?:uuid|pci\.bus|memory\.(?:total|used)|utilization\.gpu|driver_version|ecc\.errors\.|remapped_rows\.)|^index, name\s*$)"};
    return RE2::FullMatch(line, *shape) && RE2::PartialMatch(line, *own_field) && !contains(line, "pid");
}

}  // namespace

std::optional<Listing> read_nvidia_csv(const ListingText& text) {
    static const LazyRE2 option = {R"(--query-gpu[= ]['"]?([\w.,]+))"};
    re2::StringPiece asked;
    RE2::PartialMatch(text.command, *option, &asked);
    std::vector<std::string_view> headings = csv_cells(asked);
    std::map<int, Gpu> gpus;
    for (const std::string_view line : text.lines) {
        if (is_csv_heading(line) || (!asked.empty() && csv_field(trim(line.substr(0, line.find(',')))))) {
            headings = csv_cells(line);
            gpus.clear();
            continue;
        }
        const std::vector<std::string_view> cells = headings.empty() ? headings : csv_cells(line);
        if (cells.empty() || cells.size() != headings.size() || contains(line, "NVML") ||
            contains(line, "NVIDIA-SMI")) {
            continue;
        }
        Gpu gpu{.at = text.span_of(trim(line))};
        std::optional<int> index = static_cast<int>(gpus.size());
        for (std::size_t i = 0; i < cells.size(); ++i) {
            read_csv_health(gpu, headings[i], cells[i], text.span_of(cells[i]));
            if (const std::optional<GpuField> field = csv_field(headings[i])) {
                set_field(gpu, *field, cells[i]);
            } else if (headings[i] == "index") {
                index = leading_number(cells[i]);
            }
        }
        if (index) {
            gpus[*index] = std::move(gpu);
        }
    }
    return listing_of(gpus);
}

}  // namespace gresly
