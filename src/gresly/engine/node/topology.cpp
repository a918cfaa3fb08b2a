#include "gresly/engine/node/topology.hpp"

#include "gresly/model/node_behaviours.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace gresly::node_boot {
namespace {

using namespace node_reason;

Indexes sockets_of(const Indexes& cores, const CpuLayout& layout) {
    Indexes sockets;
    for (const int core : cores) {
        if (sockets.empty() || sockets.back() != layout.socket_of(core)) {
            sockets.push_back(layout.socket_of(core));
        }
    }
    return sockets;
}

/// The socket that Slurm names when it refuses a set of cores.
std::optional<int> misfit_socket(const Indexes& cores, const CpuLayout& layout, Release release) {
    if (cores.empty() || std::ssize(cores) == layout.cores()) {
        return std::nullopt;
    }
    const Indexes sockets = sockets_of(cores, layout);
    if (sockets.size() > 1 && release.has(behaviour::cores_must_be_one_socket)) {
        return sockets.front();
    }
    for (const int socket : sockets) {
        const int first = socket * layout.cores_per_socket;
        const auto held =
            std::ranges::lower_bound(cores, first + layout.cores_per_socket) - std::ranges::lower_bound(cores, first);
        if (held != layout.cores_per_socket) {
            return socket;
        }
    }
    return std::nullopt;
}

std::string boundary_reason(const Boot& boot, const Resource& resource, const NodeDevice& device, int socket) {
    const int size = boot.result.layout.cores_per_socket;
    std::string text = fmt::format(
        "gres/{} GRES {} {} {} node {} doesn't match socket boundaries. (Socket {} is cores {}-{})", resource.name,
        device.detected ? "autodetected core affinity" : "core specification", format_indexes(*device.cores),
        device.detected ? "on" : "for", node_name_placeholder, socket, socket * size, (socket + 1) * size - 1);
    if (!device.detected) {
        return text;
    }
    return text + (boot.release.has(behaviour::cores_must_be_one_socket)
                       ? ". See Socket Affinity section of gres.html for more information."
                       : ". Consider setting SlurmdParameters=l3cache_as_socket (recommended) or override this by "
                         "manually specifying core affinity in gres.conf.");
}

/// False if the controller refuses the node.
bool check_cores(Boot& boot, const Resource& resource, const NodeDevice& device) {
    const CpuLayout& layout = boot.result.layout;
    if (!device.cores || !boot.layout_is_known) {
        return true;
    }
    if (has_cores_out_of_range(boot, device)) {
        const bool refuses = boot.release.has(behaviour::cores_must_exist);
        // Shares have the cores of their GPUs, whose lines are the ones at fault.
        if (device.line && !resource.shared) {
            const CoresOutOfRange cause{*device.line, layout.cores()};
            refuses ? boot.drain(cause) : boot.note(cause);
        }
        return !refuses;
    }
    const auto socket = misfit_socket(*device.cores, layout, boot.release);
    if (!socket || !boot.release.has(behaviour::cores_must_fill_sockets)) {
        return true;
    }
    if (!resource.shared) {
        boot.drain(CoresSplitSocket{device.detected ? std::nullopt : device.line, *device.cores, layout},
                   boundary_reason(boot, resource, device, *socket));
    }
    return false;
}

void check_links(Boot& boot, const Resource& resource, std::uint64_t count) {
    const auto found = std::ranges::find_if(resource.records,
                                            [&](const Record& record) { return record.device.links.size() > count; });
    if (found == resource.records.end() || !boot.release.has(behaviour::links_are_checked) ||
        boot.result.assumed.declaration ||
        (found->device.detected && !boot.release.has(behaviour::detected_links_are_counted))) {
        return;
    }
    const NodeDevice& device = found->device;
    boot.drain(LinksTooLong{device.detected ? std::nullopt : device.line, static_cast<int>(device.links.size()),
                            static_cast<int>(count)},
               fmt::format("Invalid GRES Links value ({}) on node {}: i={} >= link_len={}.",
                           fmt::join(device.links, ","), node_name_placeholder, count, count));
}

/// Whether the controller keeps each record of a resource, which it does for devices with a type or cores.
bool has_topology(const Resource& resource) {
    return std::ranges::any_of(resource.records, [](const Record& record) {
        return record.has_files() && (record.device.cores || !record.device.type.empty());
    });
}

/// Whether a record with no cores follows one with cores: all those without are then near every core.
bool fills_in_cores(const Resource& resource) {
    const auto has_cores = [](const Record& record) { return record.device.cores.has_value(); };
    return !std::all_of(std::ranges::find_if(resource.records, has_cores), resource.records.end(), has_cores);
}

/// The records that the controller kept: those before the first whose cores it refused.
std::span<const Record> kept_records(const Boot& boot, const Resource& gpus) {
    const auto refused = std::ranges::find_if(gpus.records, [&](const Record& record) {
        return record.device.cores && boot.layout_is_known &&
               (has_cores_out_of_range(boot, record.device) ||
                misfit_socket(*record.device.cores, boot.result.layout, boot.release));
    });
    const auto declared =
        static_cast<std::ptrdiff_t>(boot.result.resource("gpu") == nullptr ? 0 : boot.result.resource("gpu")->count);
    return {gpus.records.begin(), gpus.records.begin() + std::min(refused - gpus.records.begin(), declared)};
}

/// Drains the node if it cannot. Slurm adds its words to an earlier Reason.
bool restricts_cores(Boot& boot, const Resource& gpus, int wanted) {
    const auto refuse = [&](RestrictedCoresLacking cause, const std::string& text) {
        boot.result.reason += boot.result.reason.empty() ? "" : ", " + text;
        boot.drain(cause, text);
        return false;
    };
    // Shares make the controller keep each GPU's record.
    const auto has_shares = [](const Resource& resource) { return resource.shared && !resource.records.empty(); };
    const bool is_forgotten =
        boot.result.find<CoresSplitSocket>() != nullptr && boot.release.has(behaviour::cores_must_be_one_socket);
    if (is_forgotten || (!has_topology(gpus) && std::ranges::none_of(boot.resources, has_shares))) {
        return refuse({}, fmt::format("RestrictedCoresPerGPU={} but the gpus given don't have any topology on node {}.",
                                      wanted, node_name_placeholder));
    }
    std::set<int> taken;
    for (std::size_t index = 0; const Record& record : kept_records(boot, gpus)) {
        const NodeDevice& device = record.device;
        const int needed = wanted * static_cast<int>(record.count);
        int found = 0;
        for (const int core : device.cores.value_or(Indexes{})) {
            found += static_cast<int>(found < needed && taken.insert(core).second);
        }
        if (device.cores && found < needed) {
            return refuse(
                {found},
                fmt::format("RestrictedCoresPerGPU: We can't restrict {} core(s) per gpu. GPU {}({}) doesn't have "
                            "access to that many unique cores ({}).",
                            wanted, device.type.empty() ? "(null)" : device.type, index, found));
        }
        ++index;
    }
    return true;
}

}  // namespace

bool has_cores_out_of_range(const Boot& boot, const NodeDevice& device) {
    return boot.layout_is_known && device.cores && !device.cores->empty() &&
           device.cores->back() >= boot.result.layout.cores();
}

std::vector<GresItem> check_topology(Boot& boot, const Resource& resource, std::uint64_t count) {
    std::vector<GresItem> items;
    if (!has_topology(resource)) {
        return items;
    }
    const CpuLayout& layout = boot.result.layout;
    const Indexes fallback =
        fills_in_cores(resource) && boot.layout_is_known ? index_range(0, layout.sockets) : Indexes();
    for (const Record& record : resource.records) {
        const NodeDevice& device = record.device;
        if (!check_cores(boot, resource, device)) {
            if (!boot.release.has(behaviour::cores_must_be_one_socket)) {
                items.push_back({.count = record.count});
            }
            return items;
        }
        const bool is_placed = device.cores && boot.layout_is_known && !has_cores_out_of_range(boot, device);
        items.push_back({device.type, record.count, is_placed ? sockets_of(*device.cores, layout) : fallback});
    }
    check_links(boot, resource, count);
    return items;
}

void check_restricted_cores(Boot& boot) {
    const NodeLine* const line = boot.setup.controller_definition;
    const int wanted = line != nullptr && line->restricted_cores_per_gpu ? line->restricted_cores_per_gpu->value : 0;
    const Resource none;
    const Resource& gpus = boot.resource("gpu") == nullptr ? none : *boot.resource("gpu");
    const auto may_have_cores_unseen = [](const Record& record) {
        return !record.device.cores && (record.device.is_assumed || record.device.detected);
    };
    if (wanted == 0 || !boot.runs() || std::ranges::any_of(gpus.records, may_have_cores_unseen)) {
        return;
    }
    if (restricts_cores(boot, gpus, wanted) && boot.release.has(behaviour::restricted_cores_hide_gres_faults)) {
        boot.result.state = NodeState::idle;
        boot.result.reason.clear();
        for (NodeReason& reason : boot.result.reasons) {
            reason.effect = NodeEffect::none;
        }
    }
}

}  // namespace gresly::node_boot
