#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"
#include "gresly/read/hardware/gpu_list.hpp"

#include <set>

namespace gresly {
namespace {

std::optional<GpuField> query_field(std::string_view section, std::string_view key) {
    static const std::map<std::string_view, GpuField> anywhere{
        {"Product Name", GpuField::name},         {"GPU UUID", GpuField::uuid},
        {"Minor Number", GpuField::minor},        {"Bus Id", GpuField::pci_address},
        {"Compute Mode", GpuField::compute_mode}, {"Display Active", GpuField::display}};
    static const std::map<std::pair<std::string_view, std::string_view>, GpuField> in_section{
        {{"MIG Mode", "Current"}, GpuField::mig_mode},
        {{"FB Memory Usage", "Total"}, GpuField::memory},
        {{"FB Memory Usage", "Used"}, GpuField::used_memory},
        {{"Utilization", "Gpu"}, GpuField::percent_busy},
        {{"Utilization", "GPU"}, GpuField::percent_busy}};
    if (const auto found = anywhere.find(key); found != anywhere.end()) {
        return found->second;
    }
    const auto found = in_section.find({section, key});
    return found == in_section.end() ? std::nullopt : std::optional(found->second);
}

/// `is_volatile`: among the ECC counts since the driver was loaded. Those of the card's whole life are history.
std::optional<CardFaultKind> health_field(std::string_view section, std::string_view key, bool is_volatile) {
    using enum CardFaultKind;
    static const std::map<std::pair<std::string_view, std::string_view>, CardFaultKind> fields{
        {{"", "Remapping Failure Occurred"}, remap_failed},
        {{"", "SRAM Threshold Exceeded"}, sram_worn_out},
        {{"", "GPU Recovery Action"}, needs_reset},
        {{"", "Reset Required"}, needs_reset},
        {{"", "Pending Page Blacklist"}, remap_pending},
        {{"Remapped Rows", "Pending"}, remap_pending},
        {{"Fabric", "State"}, fabric_not_ready}};
    if (is_volatile && (contains(key, "RAM Uncorrectable") || (section == "Double Bit" && key == "Total"))) {
        return uncorrectable_ecc;
    }
    const auto found = fields.contains({"", key}) ? fields.find({"", key}) : fields.find({section, key});
    return found == fields.end() ? std::nullopt : std::optional(found->second);
}

/// Goes by keys and headings, not by indentation, so that it also reads what a forum or grep has left.
class SmiQueryReader {
public:
    explicit SmiQueryReader(const ListingText& text) : text_(text) {}

    std::optional<Listing> read() && {
        for (const std::string_view line : text_.lines) {
            read_line(trim(line));
        }
        finish_gpu();
        std::optional<Listing> listing = listing_of(std::move(gpus_));
        if (listing) {
            listing->machine.driver_version = version_;
            listing->coverage =
                std::ssize(listing->machine.gpus.or_empty()) < attached_ ? Coverage::some : Coverage::whole;
        }
        return listing;
    }

private:
    void read_line(std::string_view line) {
        const auto [key, value] = split_at_colon(line);
        if (const std::string address = line.starts_with("GPU ") ? normal_pci_address(line.substr(4)) : "";
            !address.empty()) {
            finish_gpu();
            gpu_ = {.pci_address = address, .at = text_.span_of(line)};
            is_real_ = attached_ > 0;
        } else if (key == line) {
            section_ = line;
            is_volatile_ = line == "Volatile" || (is_volatile_ && line.ends_with(" Bit"));
            if (line == "MIG Device") {
                mig_devices_.emplace_back();
                in_mig_device_ = true;
            }
        } else if (key == "Attached GPUs") {
            attached_ = leading_number(value).value_or(0);
        } else if ((key == "Driver Version" || key == "KMD Version") && leading_number(value) && !version_.is_known()) {
            version_ = Fact<std::string>::known(std::string(split_words(value).front()), text_.span_of(value));
        } else if (!read_mig_property(key, value)) {
            read_property(key, value);
            note_failed_query(gpu_, value, text_.span_of(line));
            if (const std::optional<CardFaultKind> kind = health_field(section_, key, is_volatile_)) {
                set_health(gpu_, *kind, value, text_.span_of(line));
            }
        }
    }

    bool read_mig_property(std::string_view key, std::string_view value) {
        in_mig_device_ = in_mig_device_ && key != "GPU UUID" && key != "Accounting Mode";
        if (!in_mig_device_) {
            return false;
        }
        MigDevice& device = mig_devices_.back();
        const int number = leading_number(value).value_or(0);
        if (key == "GPU Instance ID") {
            device.gpu_instance = number;
        } else if (key == "Compute Instance ID") {
            device.compute_instance = number;
        } else if (key == "Multiprocessor count") {
            device.multiprocessors = number;
        } else if (key == "Total" && section_.ends_with("FB Memory Usage")) {
            device.memory_mb = number;
        }
        return true;
    }

    void read_property(std::string_view key, std::string_view value) {
        const std::optional<GpuField> field = query_field(section_, key);
        if (!field) {
            return;
        }
        if (!seen_.insert(*field).second && *field <= GpuField::pci_address) {
            finish_gpu();
            seen_.insert(*field);
        }
        // dmidecode has a "Product Name" too, and /proc/driver/nvidia a "GPU UUID".
        is_real_ = is_real_ || field == GpuField::minor || field == GpuField::pci_address ||
                   (field == GpuField::name && contains(text_.command, "nvidia-smi"));
        gpu_.at = field == GpuField::name || !gpu_.at.has_text() ? text_.span_of(value) : gpu_.at;
        set_field(gpu_, *field, value);
    }

    void finish_gpu() {
        if (is_real_) {
            set_mig_devices(gpu_, mig_devices_);
            gpus_.push_back(std::move(gpu_));
        }
        gpu_ = {};
        seen_.clear();
        mig_devices_.clear();
        is_real_ = in_mig_device_ = false;
    }

    const ListingText& text_;
    std::vector<Gpu> gpus_;
    Fact<std::string> version_;
    int attached_ = 0;
    std::string_view section_;

    Gpu gpu_;
    std::set<GpuField> seen_;
    std::vector<MigDevice> mig_devices_;
    bool is_real_ = false;
    bool in_mig_device_ = false;
    bool is_volatile_ = false;
};

}  // namespace

std::optional<Listing> read_nvidia_query(const ListingText& text) {
    return SmiQueryReader(text).read();
}

}  // namespace gresly
