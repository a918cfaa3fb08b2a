#include "gresly/queue/site/gres_text.hpp"

#include "gresly/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gresly {
namespace {

/// All that a node has of one name and type.
struct GresEntry {
    CountedGres total;
    Indexes gpus;
    std::set<int> sockets;

    [[nodiscard]] std::string with_count(std::int64_t count) const {
        return fmt::format("{}:{}{}{}", total.name, total.type, total.type.empty() ? "" : ":", count);
    }
};

GresEntry& entry_for(std::vector<GresEntry>& entries, const std::string& name, const std::string& type) {
    const auto found = std::ranges::find_if(
        entries, [&](const GresEntry& entry) { return entry.total.name == name && entry.total.type == type; });
    return found != entries.end() ? *found : entries.emplace_back(GresEntry{{name, type}});
}

template <typename Describe> std::string describe_entries(const NodeKind& kind, const Describe& describe) {
    std::vector<GresEntry> entries;
    int index = 0;
    for (const Device& device : kind.gpus.or_empty()) {
        GresEntry& entry = entry_for(entries, "gpu", device.type);
        ++entry.total.count;
        entry.gpus.push_back(index++);
        entry.sockets.insert(device.sockets.begin(), device.sockets.end());
    }
    for (const Device& device : kind.gpus.or_empty()) {
        if (device.shards > 0 || device.mps > 0) {
            entry_for(entries, device.shards > 0 ? "shard" : "mps", "").total.count += device.shards + device.mps;
        }
    }
    for (const CountedGres& other : kind.other_gres) {
        entries.push_back({other});
    }
    std::vector<std::string> parts(entries.size());
    std::ranges::transform(entries, parts.begin(), describe);
    return join(parts, ",");
}

}  // namespace

std::string declared_gres(const NodeKind& kind) {
    return describe_entries(kind, [](const GresEntry& entry) { return entry.with_count(entry.total.count); });
}

std::string registered_gres(const NodeKind& kind) {
    return describe_entries(kind, [](const GresEntry& entry) {
        const std::string sockets = format_indexes({entry.sockets.begin(), entry.sockets.end()});
        return entry.with_count(entry.total.count) + (sockets.empty() ? "" : "(S:" + sockets + ")");
    });
}

std::string used_gres(const NodeKind& kind, const NodeGrant& used) {
    return describe_entries(kind, [&](const GresEntry& entry) {
        if (!entry.gpus.empty()) {
            Indexes taken;
            std::ranges::set_intersection(entry.gpus, used.gpus, std::back_inserter(taken));
            return fmt::format("{}(IDX:{})", entry.with_count(std::ssize(taken)),
                               taken.empty() ? "N/A" : format_indexes(taken));
        }
        std::int64_t count = 0;
        for (const DeviceShare& share : used.shares) {
            count += share.name == entry.total.name ? share.count : 0;
        }
        for (const CountedGres& other : used.other_gres) {
            count += other.name == entry.total.name && other.type == entry.total.type ? other.count : 0;
        }
        return entry.with_count(count);
    });
}

}  // namespace gresly
