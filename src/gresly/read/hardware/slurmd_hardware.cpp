#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/hardware/formats.hpp"
#include "gresly/read/hardware/gpu_list.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace gresly {
namespace {

/// "gpu:nvidia_a100:2,gpu:tesla_t4:1", which `slurmd -C` adds since 24.11.
std::vector<Gpu> gpus_of_gres(const ListingText& text, std::string_view list) {
    static const LazyRE2 item = {R"(gpu:(?:([^:]+):)?(\d{1,3}))"};
    std::vector<Gpu> gpus;
    for (const std::string_view each : split(list, ',')) {
        Gpu gpu{.at = text.span_of(each)};
        if (std::size_t count = 0; RE2::FullMatch(each, *item, &gpu.name, &count) && gpus.size() <= most_listed_gpus) {
            gpus.insert(gpus.end(), count, gpu);
        }
    }
    return gpus;
}

}  // namespace

std::optional<Listing> read_slurmd_hardware(const ListingText& text) {
    // People copy the line into slurm.conf, so it is slurmd's only beside its command or its other lines.
    const bool is_slurmds =
        contains(text.command, "slurmd") ||
        std::ranges::any_of(text.lines, [](std::string_view line) { return trim(line).starts_with("UpTime="); });
    const auto line = std::ranges::find_if(text.lines, [](std::string_view each) {
        return contains(each, "NodeName=") && contains(each, " SocketsPerBoard=");
    });
    if (!is_slurmds || line == text.lines.end()) {
        return std::nullopt;
    }
    std::map<std::string_view, std::string_view> values;
    for (const std::string_view part : std::span(line, text.lines.end())) {
        for (const std::string_view word : split_words(part)) {
            const std::size_t sign = std::min(word.find('='), word.size() - 1);
            values.try_emplace(word.substr(0, sign), word.substr(sign + 1));
        }
    }
    const auto number = [&](std::string_view key) {
        return std::clamp(parse_integer(values[key]).value_or(0), 0, limits::index + 1);
    };
    Listing listing = listing_of(gpus_of_gres(text, values["Gres"])).value_or(Listing());
    listing.host = values["NodeName"];
    listing.source = ListingSource::slurmd;
    // The types are counted, not listed in PCI order, and MIG instances stand among them.
    if (listing.machine.gpus.is_known() && values["Gres"].find_first_of(",.") != std::string_view::npos) {
        listing.coverage = Coverage::some;
    }
    const Span at = text.span_of(trim(*line));
    const std::int64_t sockets = std::int64_t{std::max(number("Boards"), 1)} * number("SocketsPerBoard");
    const std::int64_t per_socket = std::int64_t{number("CoresPerSocket")} * number("ThreadsPerCore");
    if (sockets > 0 && per_socket > 0 && per_socket <= limits::index / sockets) {
        listing.machine.layout =
            Fact<CpuLayout>::known({static_cast<int>(sockets), number("CoresPerSocket"), number("ThreadsPerCore")}, at);
    }
    if (const auto memory = parse_integer<std::int64_t>(values["RealMemory"])) {
        listing.machine.memory_mb = Fact<std::int64_t>::known(*memory, at);
    }
    return listing;
}

}  // namespace gresly
