#include "gresly/evidence/hardware.hpp"

#include "gresly/evidence/machine.hpp"
#include "gresly/evidence/symptoms.hpp"
#include "gresly/read/hardware/gpu_list.hpp"
#include "gresly/read/hardware/hardware_json.hpp"
#include "gresly/read/logs/facts.hpp"

#include <map>

namespace gresly {
namespace {

/// By host; under "" those that name none.
using ListingsByHost = std::map<std::string, std::vector<Listing>>;

void add_descriptions(HardwareEvidence& evidence, const Document& document, SourceView view) {
    Result<std::vector<DescribedHosts>> entries = read_hardware_json(view);
    if (!entries) {
        return;
    }
    // In a host's own folder it describes that host, whatever the machine calls itself.
    if (!document.host.empty() && entries->size() == 1) {
        entries->front().hosts = {document.host};
    }
    for (DescribedHosts& entry : *entries) {
        for (std::string& host : entry.hosts) {
            evidence.index_of_host[std::move(host)] = evidence.machines.size();
        }
        evidence.machines.push_back(std::move(entry.machine));
    }
}

void add_listings(ListingsByHost& by_host, const Inputs& inputs, const Document& document) {
    const bool is_job_output = document.kind == DocumentKind::output;
    const std::string_view command = inputs.sources->text(document.command);
    for (Listing& listing : read_listings(inputs.view(document), command)) {
        if (is_job_output) {
            listing.coverage = Coverage::job;
            listing.machine.nvml = {};
            listing.machine.missing_devices.clear();
            listing.devices = {};
        } else if (document.extent == Extent::excerpt && listing.coverage == Coverage::whole) {
            listing.coverage = Coverage::some;
            listing.devices.has_all_of_nvidia = false;
        }
        by_host[listing.host.empty() ? document.host : listing.host].push_back(std::move(listing));
    }
}

void add_log_facts(ListingsByHost& by_host, const Inputs& inputs, const Document& log) {
    for (LogFacts& facts : read_log_facts(inputs.view(log))) {
        const auto [count, at] = facts.detected_gpus.value_or(Located<int>());
        if (facts.machine.gpus.is_unknown() && count > 0 && std::cmp_less_equal(count, most_listed_gpus)) {
            facts.machine.gpus = Fact<std::vector<Gpu>>::known(
                std::vector(static_cast<std::size_t>(count), Gpu{.vendor = facts.detected_vendor, .at = at}), at);
        }
        // A node that only the controller's log names gets an entry too, and is thereby known to exist.
        by_host[facts.host.empty() ? log.host : facts.host].push_back(
            {.machine = std::move(facts.machine), .source = ListingSource::slurmd});
    }
}

}  // namespace

HardwareEvidence gather_hardware(const Inputs& inputs) {
    HardwareEvidence evidence;
    ListingsByHost by_host;
    for (const Document& document : inputs.documents) {
        if (document.kind == DocumentKind::hardware && looks_like_hardware_json(inputs.view(document).text)) {
            add_descriptions(evidence, document, inputs.view(document));
        } else if (document.kind == DocumentKind::hardware || document.kind == DocumentKind::output) {
            add_listings(by_host, inputs, document);
        }
    }
    for (const Document* log : current_logs(inputs)) {
        add_log_facts(by_host, inputs, *log);
    }
    for (auto& [host, listings] : by_host) {
        if (host.empty()) {
            evidence.unnamed = merge_listings(std::move(listings));
        } else if (evidence.index_of_host.try_emplace(host, evidence.machines.size()).second) {
            evidence.machines.push_back(merge_listings(std::move(listings)));
        } else if (Machine& described = evidence.machines[evidence.index_of_host[host]];
                   described.numa_nodes.is_unknown() || described.l3_caches.is_unknown()) {
            // Of all that listings show, only these may be missing from a hardware.json.
            const Machine listed = merge_listings(std::move(listings));
            described.numa_nodes = described.numa_nodes.is_unknown() ? listed.numa_nodes : described.numa_nodes;
            described.l3_caches = described.l3_caches.is_unknown() ? listed.l3_caches : described.l3_caches;
        }
    }
    return evidence;
}

}  // namespace gresly
