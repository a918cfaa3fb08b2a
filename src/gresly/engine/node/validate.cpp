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

std::uint64_t count_of_type(const Resource& resource, std::string_view type) {
    std::uint64_t count = 0;
    for (const Record& record : resource.records) {
        count = add_counts(count, record.device.type == type ? record.count : 0);
    }
    return count;
}

std::size_t count_typed_records(const Resource& resource) {
    return std::ranges::count_if(resource.records, [](const Record& record) { return !record.device.type.empty(); });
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

/// The controller compares the types' counts only if the node reports several records with a type.
void check_types(Boot& boot, const Resource& resource, const Declared& declared) {
    if (!declared.is_typed() || (resource.shared && boot.shares_are_assumed)) {
        return;
    }
    const bool compares = count_typed_records(resource) > 1 && !boot.overrides_hardware();
    for (const DeclaredType& each : declared.types) {
        const std::uint64_t count = count_of_type(resource, each.type);
        if (compares && count < each.count) {
            boot.drain(TypeCountLow{resource.name, each.type, count, each.count},
                       fmt::format("gres/{}:{} count too low ({} < {})", resource.name, each.type, count, each.count));
            return;
        }
    }
    const auto stranger = std::ranges::find_if(
        resource.records, [&](const Record& record) { return declared.find(record.device.type) == nullptr; });
    if (stranger == resource.records.end()) {
        return;
    }
    const std::string& type = stranger->device.type;
    const CountHigh cause{resource.name, type, count_of_type(resource, type), 0};
    if (has_topology(resource) && boot.release.has(behaviour::unconfigured_type_drains)) {
        boot.drain(cause, fmt::format("gres/{} type ({}) reported but not configured", resource.name,
                                      type.empty() ? "(null)" : type));
    } else if (!resource.shared) {
        boot.note(cause);
    }
}

/// Of a resource with no files, each type shows the count of its last record.
std::vector<GresItem> declared_items(const Resource& resource, const Declared& declared) {
    std::vector<GresItem> items;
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

Declared as_reported(const Resource& resource) {
    Declared declared{.total = resource.total()};
    for (const Record& record : resource.records) {
        if (declared.find(record.device.type) == nullptr) {
            declared.types.push_back(
                {.type = record.device.type, .count = count_of_type(resource, record.device.type)});
        }
    }
    return declared;
}

void schedule_as(const Declared& declared, NodeResource& resource) {
    resource.count = declared.total;
    resource.no_consume = declared.no_consume;
    if (declared.is_typed() || resource.devices.empty()) {
        resource.types.clear();
        for (const DeclaredType& each : declared.types) {
            resource.types.push_back({each.type, each.count});
        }
    }
}

/// The controller keeps what it has a type and a count for, in the order of its own GresTypes.
NodeResource validate_resource(Boot& boot, const std::string& name) {
    const Resource none{.name = name};
    const Resource& resource = boot.resource(name) == nullptr ? none : *boot.resource(name);
    const NodeLine* const line = boot.setup.controller_definition;
    const Declared declared = line == nullptr ? as_reported(resource) : declared_by(line, name);
    const NodeResource* const listed = boot.result.resource(name);
    NodeResource result = listed == nullptr ? NodeResource{.name = name} : *listed;
    const bool is_enough = check_count(boot, resource, declared);
    schedule_as(declared, result);
    if (declared.total == 0) {
        return result;
    }
    const std::size_t reasons_before = boot.result.reasons.size();
    std::vector<GresItem> items =
        check_topology(boot, resource, std::min(resource.total(), declared.total), result.devices);
    const auto drains = [](const NodeReason& reason) { return reason.effect == NodeEffect::drains; };
    if (is_enough && std::none_of(boot.result.reasons.begin() + static_cast<std::ptrdiff_t>(reasons_before),
                                  boot.result.reasons.end(), drains)) {
        check_types(boot, resource, declared);
    }
    if (items.empty()) {
        items = declared_items(resource, declared);
    } else if (items.size() > 1) {
        cap_types(declared, items);
    }
    append_gres(boot.result.gres, name, items,
                declared.no_consume && boot.release.has(behaviour::gres_shows_no_consume));
    if (!resource.shared && result.devices.size() > result.count) {
        result.devices.resize(result.count);
    }
    return result;
}

}  // namespace

void validate_resources(Boot& boot) {
    const NodeSetup& setup = boot.setup;
    const std::vector<std::string> names =
        resource_names(*setup.controller, setup.controller_definition, setup, boot.release);
    std::vector<NodeResource> scheduled;
    for (const std::string& name : names) {
        if (NodeResource resource = validate_resource(boot, name); resource.count > 0) {
            scheduled.push_back(std::move(resource));
        }
    }
    boot.result.resources = std::move(scheduled);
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
