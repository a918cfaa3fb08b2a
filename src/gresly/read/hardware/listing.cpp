#include "gresly/read/hardware/listing.hpp"

#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace gresly {
namespace {

using ListingLines = std::vector<std::string_view>;

struct LineFormat {
    std::optional<Listing> (*read)(const ListingText&);
    /// One of these is in every text of the format, which spares the others a look at each line.
    std::array<std::string_view, 9> signs;
};

// Richer formats first: among equals, the first listing is the one that the others add to.
constexpr auto line_formats = std::to_array<LineFormat>({
    {read_nvidia_query, {"Minor Number", "Bus Id", "Attached GPUs", "Product Name"}},
    {read_nvidia_list, {"(UUID:", "Unable to determine the device handle"}},
    {read_nvidia_table, {"MiB", "NVIDIA-SMI", " Off "}},
    {read_nvidia_csv,
     {"uuid", "pci.bus", "memory.", "utilization.gpu", "driver_version", "index, name", "--query-gpu", "ecc.errors.",
      "remapped_rows."}},
    {read_nvidia_proc, {"Bus Location", "Device Minor"}},
    {read_nvidia_topology, {"GPU0"}},
    {read_nvidia_driver_state, {"NVML", "NVIDIA-SMI", "NVRM version"}},
    {read_rocm_smi, {"GPU[", "Concise"}},
    {read_amd_smi, {"BDF:", "MARKET_NAME:", "TOTAL_UNCORRECTABLE_COUNT:"}},
    {read_amd_table, {"GPU-Name"}},
    {read_xpu_smi, {"PCI BDF Address"}},
    {read_lscpu, {"Thread(s)", "NUMA node", "SOCKET", ",Socket"}},
    {read_lspci, {"NVIDIA Corporation", "[AMD/ATI]", "Intel Corporation"}},
    {read_device_files, {"nvidia0", "nvidiactl", "/dev/nv", "renderD", "/dev/kfd", "/dev/dri"}},
    {read_slurmd_hardware, {"SocketsPerBoard="}},
});

/// Readers point into the source, so a no-break space cannot be shortened: its two bytes become two blanks.
/// Colour codes become blanks too.
std::string with_plain_blanks(std::string_view text) {
    static const LazyRE2 odd = {R"((\xC2\xA0|\x1B\[[0-9;]*m|^\xEF\xBB\xBF))", RE2::Latin1};
    std::string plain(text);
    re2::StringPiece rest(text);
    for (re2::StringPiece found; RE2::FindAndConsume(&rest, *odd, &found);) {
        plain.replace(static_cast<std::size_t>(found.data() - text.data()), found.size(), found.size(), ' ');
    }
    return plain;
}

/// Takes off the "host: " that pdsh and clush put before every line, or the rank that `srun -l` does.
std::map<std::string_view, ListingLines> lines_by_label(std::string_view text) {
    static const LazyRE2 label = {R"(\s*([a-z0-9][\w.-]*):(?: |$))", RE2::Latin1};
    const ListingLines lines = split_lines(text);
    std::map<std::string_view, ListingLines> groups;
    for (const std::string_view line : lines) {
        re2::StringPiece rest(line);
        re2::StringPiece name;
        if (RE2::Consume(&rest, *label, &name) && name != "ls") {
            groups[name].push_back(rest);
        } else if (!trim(line).empty()) {
            return {{"", lines}};
        }
    }
    return groups;
}

std::optional<Listing> read_structured(SourceView source) {
    const std::string_view text = trim(source.text);
    if (contains(text, "\"bdf\"")) {
        return read_amd_json(source);
    }
    if (text.starts_with('{')) {
        return contains(text, "\"card") ? read_rocm_json(source) : std::nullopt;
    }
    return contains(text, "<nvidia_smi_log>") ? read_nvidia_xml(source) : read_hwloc_xml(source);
}

/// NVIDIA's driver numbers its files from 0, so several numbers left out mean that several GPUs are.
bool minors_leave_gaps(const std::vector<Gpu>& gpus) {
    return std::ranges::any_of(
        gpus, [&](const Gpu& gpu) { return gpu.vendor == Vendor::nvidia && gpu.minor > std::ssize(gpus); });
}

void judge_coverage(Listing& listing, std::string_view command) {
    static const LazyRE2 in_job = {R"(\b(?:srun|sbatch|salloc|docker|podman|kubectl)\b)"};
    static const LazyRE2 selects = {R"(smi\b.*\s(?:-i\b|-i\d|--id\b)|\|\s*(?:head|tail)\b)"};
    if (RE2::PartialMatch(command, *in_job)) {
        listing.coverage = Coverage::job;
    } else if (listing.coverage == Coverage::whole &&
               (RE2::PartialMatch(command, *selects) || minors_leave_gaps(listing.machine.gpus.or_empty()))) {
        listing.coverage = Coverage::some;
    }
}

}  // namespace

bool is_structured_text(std::string_view text) {
    const std::string_view start = trim(without_prefix(text, byte_order_mark));
    return (start.starts_with('[') && trim(start.substr(1)).starts_with('{')) || start.starts_with('{') ||
           start.starts_with('<');
}

std::vector<Listing> read_listings(SourceView source, std::string_view command) {
    std::vector<const LineFormat*> formats;
    for (const LineFormat& format : line_formats) {
        const auto is_there = [&](std::string_view sign) {
            return !sign.empty() && (contains(source.text, sign) || contains(command, sign));
        };
        if (std::ranges::any_of(format.signs, is_there)) {
            formats.push_back(&format);
        }
    }
    const bool is_structured = is_structured_text(source.text);
    if (formats.empty() && !is_structured) {
        return {};
    }
    const std::string plain = with_plain_blanks(source.text);
    source.text = plain;

    std::vector<Listing> listings;
    const auto add = [&](std::optional<Listing> listing, std::string_view label) {
        if (listing) {
            const bool is_rank = parse_integer(label).has_value();
            listing->host = listing->host.empty() && !is_rank ? label : listing->host;
            judge_coverage(*listing, is_rank ? "srun" : command);
            listings.push_back(std::move(*listing));
        }
    };
    if (is_structured) {
        add(read_structured(source), "");
    }
    if (listings.empty()) {
        for (const auto& [label, lines] : lines_by_label(plain)) {
            for (const LineFormat* format : formats) {
                add(format->read({source, lines, command}), label);
            }
        }
    }
    return listings;
}

}  // namespace gresly
