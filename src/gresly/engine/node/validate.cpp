#include "gresly/engine/node/declared.hpp"
#include "gresly/engine/node/gres_text.hpp"
#include "gresly/engine/node/steps.hpp"
#include "gresly/engine/node/topology.hpp"
#include "gresly/model/node_behaviours.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly::node_boot {
namespace {

using namespace node_reason;

std::uint64_t count_of_type(const std::vector<GresItem>& items, std::string_view type) {
    std::uint64_t count = 0;
    for (const GresItem& item : items) {
        count = add_counts(count, item.type == type ? item.count : 0);
    }
    return count;
}

bool check_count(Boot& boot, const Resource& resource, const Declared& declared) {
    const std::uint64_t total = resource.total();
    if (total > declared.total) {
        boot.note(CountHigh{resource.name, "", total, declared.total});
    }
    if (total >= declared.total ||
        (boot.overrides_hardware() && boot.release.has(behaviour::overrides_excuse_missing_gres))) {
        return true;
    }
    boot.drain(
        CountLow{resource.name, total, declared.total},
        fmt::format("gres/{} count reported lower than configured ({} < {})", resource.name, total, declared.total));
    return false;
}

/// Of the records that the controller kept. It compares the types' counts only if the node reported several.
void check_types(Boot& boot, const Resource& resource, const Declared& declared, const std::vector<GresItem>& kept) {
    for (const DeclaredType& each : declared.types) {
        const std::uint64_t count = count_of_type(kept, each.type);
        if (resource.records.size() > 1 && count < each.count) {
            boot.drain(TypeCountLow{resource.name, each.type, count, each.count},
                       fmt::format("gres/{}:{} count too low ({} < {})", resource.name, each.type, count, each.count));
            return;
        }
    }
    const auto stranger =
        std::ranges::find_if(kept, [&](const GresItem& item) { return declared.find(item.type) == nullptr; });
    if (stranger == kept.end()) {
        return;
    }
    const CountHigh cause{resource.name, stranger->type, count_of_type(kept, stranger->type), 0};
    if (boot.release.has(behaviour::unconfigured_type_drains)) {
        boot.drain(cause, fmt::format("gres/{} type ({}) reported but not configured", resource.name,
                                      stranger->type.empty() ? "(null)" : stranger->type));
    } else if (!resource.shared) {
        boot.note(cause);
    }
}

/// Of a resource with no files, each type shows the count of its last record.
std::vector<GresItem> declared_items(const Resource& resource, const Declared& declared) {
    std::vector<GresItem> items;
    items.reserve(declared.types.size());
    for (const DeclaredType& each : declared.types) {
        items.push_back({.type = each.type, .count = each.count});
    }
    for (const Record& record : resource.records) {
        if (record.device.type.empty() || record.has_files()) {
            continue;
        }
        auto same = std::ranges::find(items, record.device.type, &GresItem::type);
        if (same == items.end()) {
            same = items.insert(same, {.type = record.device.type});
        }
        same->count = record.count;
    }
    return items;
}

/// Of several records with a type, what passes the declared count is dropped.
void cap_types(const Declared& declared, std::vector<GresItem>& items) {
    for (const DeclaredType& each : declared.types) {
        std::uint64_t left = each.count;
        for (GresItem& item : items) {
            if (item.type == each.type && !each.type.empty()) {
                item.count = std::min(item.count, left);
                left -= item.count;
            }
        }
    }
}

Declared as_reported(const NodeResource& resource) {
    Declared declared{.total = resource.count};
    for (const TypeCount& each : resource.types) {
        declared.types.push_back({.type = each.type, .count = each.count});
    }
    return declared;
}

void schedule_as(const Declared& declared, NodeResource& resource) {
    resource.count = declared.total;
    resource.no_consume = declared.no_consume;
    // A job that uses none up is given no device.
    for (NodeDevice& device : resource.devices) {
        device.variables = declared.no_consume ? DeviceVariables{} : device.variables;
    }
    if (declared.is_typed() || resource.devices.empty()) {
        resource.types.clear();
        for (const DeclaredType& each : declared.types) {
            resource.types.push_back({each.type, each.count});
        }
    }
}

/// Runs the controller's checks, and returns what the node's Gres shows of the resource.
std::vector<GresItem> check_resource(Boot& boot, const Resource& resource, const Declared& declared) {
    const bool is_enough = check_count(boot, resource, declared);
    if (declared.total == 0) {
        return {};
    }
    std::vector<GresItem> items = check_topology(boot, resource, std::min(resource.total(), declared.total));
    if (is_enough && declared.is_typed() && !items.empty() && !(resource.shared && boot.shares_are_assumed)) {
        check_types(boot, resource, declared, items);
    }
    const bool is_excused = is_enough && resource.total() < declared.total;
    if (items.empty() || is_excused) {
        return declared_items(resource, declared);
    }
    if (items.size() > 1) {
        cap_types(declared, items);
    }
    return items;
}

/// `gpus` is how many GPUs the controller schedules: shares of any further ones are lost.
NodeResource validate_resource(Boot& boot, const std::string& name, std::uint64_t gpus) {
    const Resource none{.name = name};
    const Resource& resource = boot.resource(name) == nullptr ? none : *boot.resource(name);
    const NodeLine* const line = boot.setup.controller_definition;
    const NodeResource* const listed = boot.result.resource(name);
    NodeResource result = listed == nullptr ? NodeResource{.name = name} : *listed;
    const Declared declared = line == nullptr ? as_reported(result) : declared_by(line, name);
    std::vector<GresItem> items = check_resource(boot, resource, declared);
    const std::uint64_t most = resource.shared ? std::max<std::uint64_t>(gpus, 1) : declared.total;
    if (resource.shared && items.size() > most) {
        items.resize(most);
    }
    append_gres(boot.result.gres, name, items,
                declared.no_consume && boot.release.has(behaviour::gres_shows_no_consume));

    schedule_as(declared, result);
    result.devices.resize(std::min<std::uint64_t>(result.devices.size(), most));
    for (NodeDevice& device : result.devices) {
        if (has_cores_out_of_range(boot, device)) {
            device.cores.reset();
        }
    }
    return result;
}

}  // namespace

void validate_resources(Boot& boot) {
    const NodeSetup& setup = boot.setup;
    const std::vector<std::string> names =
        resource_names(*setup.controller, setup.controller_definition, setup, boot.release);
    std::vector<NodeResource> scheduled;
    std::uint64_t gpus = 0;
    for (const std::string& name : names) {
        if (NodeResource resource = validate_resource(boot, name, gpus); resource.count > 0) {
            gpus = name == "gpu" ? resource.count : gpus;
            scheduled.push_back(std::move(resource));
        }
    }
    boot.result.resources = std::move(scheduled);
    check_restricted_cores(boot);
    if (boot.result.gres.empty()) {
        boot.result.gres = gres_as_written(setup.controller_definition, names);
    }
}

void list_declared(Boot& boot) {
    const NodeLine* const line = boot.setup.controller_definition;
    const std::vector<std::string> names = resource_names(*boot.setup.controller, line, boot.setup, boot.release);
    boot.result.resources.clear();
    for (const std::string& name : names) {
        if (const Declared declared = declared_by(line, name); declared.total > 0) {
            schedule_as(declared, boot.result.resources.emplace_back(NodeResource{.name = name}));
        }
    }
    boot.result.gres = gres_as_written(line, names);
}

}  // namespace gresly::node_boot
