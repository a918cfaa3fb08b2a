#include "gresly/evidence/summary.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/evidence/machine.hpp"
#include "gresly/evidence/slurm_state.hpp"
#include "gresly/read/hardware/hardware_json.hpp"

#include <algorithm>

namespace gresly {
namespace {

std::string summarise_machine(const Machine& machine) {
    std::vector<std::string> parts;
    if (machine.gpus.is_known()) {
        parts.push_back(describe(machine.gpus.value()));
    } else if (machine.gpus_seen_in_job.is_known()) {
        parts.push_back(describe(machine.gpus_seen_in_job.value()) + " (perhaps not all of the machine's)");
    }
    if (machine.layout.is_known()) {
        parts.push_back(describe_layout(machine.layout.value()));
    }
    if (machine.nvml.value_or(Nvml::ok) != Nvml::ok) {
        parts.push_back(fmt::format("NVML: {}", name_of(machine.nvml.value_or(Nvml::ok))));
    }
    if (parts.empty() && machine.driver_version.is_known()) {
        parts.push_back("driver " + machine.driver_version.value());
    }
    return parts.empty() ? "no GPUs shown" : join(parts, "; ");
}

Result<std::string> summarise_description(SourceView view) {
    const Result<std::vector<DescribedHosts>> entries = read_hardware_json(view);
    if (!entries) {
        return pass_on(entries);
    }
    std::int64_t hosts = 0;
    std::int64_t gpus = 0;
    for (const DescribedHosts& entry : *entries) {
        hosts += std::ssize(entry.hosts);
        gpus += std::ssize(entry.hosts) * std::ssize(entry.machine.gpus.or_empty());
    }
    return fmt::format("{} with {}", counted(hosts, "host"), counted(gpus, "GPU"));
}

std::string summarise_listings(std::vector<Listing> listings) {
    if (std::ranges::any_of(listings, [&](const Listing& each) { return each.host != listings.front().host; })) {
        const auto runs = std::ranges::unique(listings, {}, &Listing::host);
        return "listings of " + counted(runs.begin() - listings.begin(), "host");
    }
    if (listings.size() == 1 && listings.front().source == ListingSource::bus) {
        return summarise_machine(listings.front().machine);
    }
    for (Listing& listing : listings) {
        listing.coverage = listing.coverage == Coverage::some ? Coverage::job : listing.coverage;
    }
    const std::int64_t files = listings.empty() ? 0 : std::ssize(listings.front().devices.present);
    return files > 0 ? counted(files, "device file") : summarise_machine(merge_listings(std::move(listings)));
}

std::string summarise_state(const SlurmState& state) {
    std::int64_t nodes = 0;
    std::int64_t gpus = 0;
    std::int64_t unavailable = 0;
    for (const ReportedNode& node : state.nodes) {
        nodes += node.count;
        gpus += node.count * std::min<std::int64_t>(count_shown(node.gres.or_empty(), "gpu"), std::int64_t{1} << 20U);
        unavailable += node.state.value_or(node_in_service).takes_jobs() ? 0 : node.count;
    }
    std::vector<std::string> parts;
    if (nodes > 0) {
        parts.push_back(counted(nodes, "node") + (gpus > 0 ? " with " + counted(gpus, "GPU") : "") +
                        (unavailable > 0 ? fmt::format(" ({} down or drained)", unavailable) : ""));
    }
    for (const auto& [count, noun] :
         {std::pair(std::ssize(state.partitions), "partition"), std::pair(std::ssize(state.jobs), "job"),
          std::pair(std::ssize(state.reservations), "reservation"),
          std::pair(std::ssize(state.accounts->associations), "association")}) {
        if (count > 0) {
            parts.push_back(counted(count, noun));
        }
    }
    if (!state.accounts->qos.empty()) {
        parts.push_back(fmt::format("{} QOS", state.accounts->qos.size()));
    }
    if (parts.empty() && !state.settings.entries.empty()) {
        parts.push_back(counted(std::ssize(state.settings.entries), "setting"));
    }
    return join(parts, ", ");
}

}  // namespace

Result<std::string> summarise(const Inputs& inputs, const Document& document) {
    const SourceView view = inputs.view(document);
    if (document.kind == DocumentKind::slurm_output) {
        return summarise_state(gather_slurm_state({.sources = inputs.sources, .documents = {document}}));
    }
    if (document.kind != DocumentKind::hardware) {
        return "";
    }
    if (looks_like_hardware_json(view.text)) {
        return summarise_description(view);
    }
    return summarise_listings(read_listings(view, inputs.sources->text(document.command)));
}

}  // namespace gresly
