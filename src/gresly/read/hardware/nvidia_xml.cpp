#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"
#include "gresly/read/hardware/gpu_list.hpp"
#include "gresly/read/hardware/xml.hpp"

#include <array>

namespace gresly {
namespace {

std::string_view text_at(pugi::xml_node element, const char* path) {
    return trim(element.first_element_by_path(path).child_value());
}

int number_at(pugi::xml_node element, const char* path) {
    return leading_number(text_at(element, path)).value_or(0);
}

Gpu gpu_of_element(const XmlSource& xml, pugi::xml_node element) {
    constexpr auto paths =
        std::to_array<std::pair<const char*, GpuField>>({{"product_name", GpuField::name},
                                                         {"uuid", GpuField::uuid},
                                                         {"minor_number", GpuField::minor},
                                                         {"fb_memory_usage/total", GpuField::memory},
                                                         {"fb_memory_usage/used", GpuField::used_memory},
                                                         {"utilization/gpu_util", GpuField::percent_busy},
                                                         {"compute_mode", GpuField::compute_mode},
                                                         {"display_active", GpuField::display},
                                                         {"mig_mode/current_mig", GpuField::mig_mode}});
    Gpu gpu{.pci_address = normal_pci_address(element.attribute("id").value()), .at = xml.span_of(element)};
    for (const auto& [path, field] : paths) {
        set_field(gpu, field, text_at(element, path));
    }
    using enum CardFaultKind;
    constexpr auto health = std::to_array<std::pair<const char*, CardFaultKind>>(
        {{"remapped_rows/remapped_row_failure", remap_failed},
         {"remapped_rows/remapped_row_pending", remap_pending},
         {"retired_pages/pending_retirement", remap_pending},
         {"ecc_errors/aggregate/sram_threshold_exceeded", sram_worn_out},
         {"ecc_errors/volatile/dram_uncorrectable", uncorrectable_ecc},
         {"ecc_errors/volatile/sram_uncorrectable", uncorrectable_ecc},
         {"ecc_errors/volatile/sram_uncorrectable_parity", uncorrectable_ecc},
         {"ecc_errors/volatile/sram_uncorrectable_secded", uncorrectable_ecc},
         {"ecc_errors/volatile/double_bit/total", uncorrectable_ecc},
         {"gpu_reset_status/reset_required", needs_reset},
         {"gpu_recovery_action", needs_reset},
         {"fabric/state", fabric_not_ready}});
    for (const auto& [path, kind] : health) {
        if (const pugi::xml_node field = element.first_element_by_path(path)) {
            set_health(gpu, kind, trim(field.child_value()), xml.span_of(field));
            note_failed_query(gpu, field.child_value(), xml.span_of(field));
        }
    }
    std::vector<MigDevice> devices;
    for (const pugi::xml_node device : element.child("mig_devices").children("mig_device")) {
        devices.push_back({.gpu_instance = number_at(device, "gpu_instance_id"),
                           .compute_instance = number_at(device, "compute_instance_id"),
                           .multiprocessors = number_at(device, "device_attributes/shared/multiprocessor_count"),
                           .memory_mb = number_at(device, "fb_memory_usage/total")});
    }
    set_mig_devices(gpu, devices);
    return gpu;
}

}  // namespace

std::optional<Listing> read_nvidia_xml(SourceView source) {
    const XmlSource xml(source);
    const pugi::xml_node log = xml.root("nvidia_smi_log");
    std::vector<Gpu> gpus;
    for (const pugi::xml_node element : log.children("gpu")) {
        gpus.push_back(gpu_of_element(xml, element));
    }
    std::optional<Listing> listing = listing_of(std::move(gpus));
    if (!listing) {
        return std::nullopt;
    }
    if (!xml.is_whole() || std::ssize(listing->machine.gpus.or_empty()) < number_at(log, "attached_gpus")) {
        listing->coverage = Coverage::some;
    }
    if (const std::string_view version = text_at(log, "driver_version"); leading_number(version)) {
        listing->machine.driver_version = Fact<std::string>::known(std::string(split_words(version).front()),
                                                                   xml.span_of(log.child("driver_version")));
    }
    return listing;
}

}  // namespace gresly
