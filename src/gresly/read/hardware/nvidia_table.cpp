#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"
#include "gresly/read/hardware/gpu_list.hpp"

#include <re2/re2.h>

namespace gresly {
namespace {

/// A GPU takes two or three lines, and a second table lists MIG devices.
class SmiTableReader {
public:
    explicit SmiTableReader(const ListingText& text) : text_(text) {}

    std::optional<Listing> read() && {
        for (const std::string_view line : text_.lines) {
            if (contains(line, "|")) {
                read_line(line);
            } else if (contains(line, "infoROM is corrupted")) {
                read_inforom(line);
            }
        }
        for (auto& [index, gpu] : gpus_) {
            set_mig_devices(gpu, mig_devices_[index]);
        }
        std::optional<Listing> listing = listing_of(gpus_);
        if (listing) {
            listing->machine.driver_version = version_;
        }
        return listing;
    }

private:
    void read_line(std::string_view line) {
        static const LazyRE2 banner = {R"(NVIDIA-SMI .*(?:Driver|KMD) Version:\s*([\d.]+))", RE2::Latin1};
        static const LazyRE2 mig_mode = {R"(\|\s*Enabled\s*\|\s*$)", RE2::Latin1};
        if (re2::StringPiece version; RE2::PartialMatch(line, *banner, &version)) {
            // Of a series of tables, the last counts.
            gpus_.clear();
            mig_devices_.clear();
            current_ = nullptr;
            version_ = Fact<std::string>::known(std::string(version), text_.span_of(version));
        } else if (contains(line, "Processes:") || contains(line, "MIG devices:")) {
            current_ = nullptr;
        } else if (!read_first_line(line) && !read_mig_device(line) && current_ != nullptr) {
            note_failed_query(*current_, line, text_.span_of(trim(line)));
            read_load(line);
            set_field(*current_, GpuField::mig_mode, RE2::PartialMatch(line, *mig_mode) ? "Enabled" : "");
        }
    }

    bool read_first_line(std::string_view line) {
        static const LazyRE2 pattern = {
            R"(\|\s*(\d{1,4})\s+([^|]*?)\s+(?:On|Off|N/A|TCC|WDDM|ERR!)\s*\|\s*(\S+)\s+(On|Off|N/A|ERR!)\s*\|)",
            RE2::Latin1};
        int index = 0;
        re2::StringPiece name;
        re2::StringPiece address;
        re2::StringPiece display;
        if (!RE2::PartialMatch(line, *pattern, &index, &name, &address, &display)) {
            return false;
        }
        current_ = &(gpus_[index] = Gpu{.at = text_.span_of(name)});
        set_field(*current_, GpuField::name, name);
        set_field(*current_, GpuField::pci_address, address);
        set_field(*current_, GpuField::display, display);
        const std::string_view rest = text_after(line, display);
        const std::string_view cell = rest.substr(rest.find('|') + 1);
        const std::string_view errors = trim(cell.substr(0, cell.find('|')));
        set_health(*current_, CardFaultKind::uncorrectable_ecc, errors, text_.span_of(errors));
        note_failed_query(*current_, line, text_.span_of(trim(line)));
        return true;
    }

    void read_inforom(std::string_view line) {
        for (auto& [index, gpu] : gpus_) {
            if (gpu.pci_address == normal_pci_address(split_words(line).back())) {
                gpu.add_fault({CardFaultKind::inforom_corrupt, 1, text_.span_of(trim(line))});
            }
        }
    }

    void read_load(std::string_view line) {
        static const LazyRE2 pattern = {R"(\|\s*(\d+)MiB\s*/\s*(\d+)MiB\s*\|\s*(\S+)\s+([A-Z][^|]*?)\s*\|)",
                                        RE2::Latin1};
        re2::StringPiece used;
        re2::StringPiece total;
        re2::StringPiece busy;
        re2::StringPiece mode;
        if (RE2::PartialMatch(line, *pattern, &used, &total, &busy, &mode)) {
            set_field(*current_, GpuField::used_memory, used);
            set_field(*current_, GpuField::memory, total);
            set_field(*current_, GpuField::percent_busy, busy);
            set_field(*current_, GpuField::compute_mode, mode);
        }
    }

    bool read_mig_device(std::string_view line) {
        static const LazyRE2 pattern = {R"(\|\s*(\d+)\s+(\d+)\s+(\d+)\s+\d+\s*\|\s*\d+MiB\s*/\s*(\d+)MiB\s*\|\s*(\d+))",
                                        RE2::Latin1};
        int index = 0;
        MigDevice device;
        if (!RE2::PartialMatch(line, *pattern, &index, &device.gpu_instance, &device.compute_instance,
                               &device.memory_mb, &device.multiprocessors)) {
            return false;
        }
        mig_devices_[index].push_back(device);
        return true;
    }

    const ListingText& text_;
    std::map<int, Gpu> gpus_;
    std::map<int, std::vector<MigDevice>> mig_devices_;
    Gpu* current_ = nullptr;
    Fact<std::string> version_;
};

}  // namespace

std::optional<Listing> read_nvidia_table(const ListingText& text) {
    return SmiTableReader(text).read();
}

}  // namespace gresly
