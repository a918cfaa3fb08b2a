#include "gresly/engine/node/gres_text.hpp"

#include "gresly/engine/node/boot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

namespace gresly::node_boot {
namespace {

/// 2048 is "2K".
std::string short_count(std::uint64_t count) {
    constexpr std::string_view suffixes = "KMGTP";
    std::size_t steps = 0;
    for (; count != 0 && count % 1024 == 0 && steps < suffixes.size(); count /= 1024) {
        ++steps;
    }
    return fmt::format("{}{}", count, steps == 0 ? "" : suffixes.substr(steps - 1, 1));
}

std::vector<GresItem> add_up(std::span<const GresItem> items) {
    std::vector<GresItem> sums;
    for (const GresItem& item : items) {
        auto same = std::ranges::find(sums, item.type, &GresItem::type);
        if (same == sums.end()) {
            same = sums.insert(same, {.type = item.type});
        }
        same->count = add_counts(same->count, item.count);
        Indexes sockets;
        std::ranges::set_union(same->sockets, item.sockets, std::back_inserter(sockets));
        same->sockets = std::move(sockets);
    }
    return sums;
}

}  // namespace

void append_gres(std::string& text, std::string_view name, std::span<const GresItem> items, bool no_consume) {
    for (const GresItem& item : add_up(items)) {
        text += fmt::format("{}{}{}{}{}:{}", text.empty() ? "" : ",", name, item.type.empty() ? "" : ":", item.type,
                            no_consume ? ":no_consume" : "", short_count(item.count));
        if (!item.sockets.empty()) {
            text += fmt::format("(S:{})", format_indexes(item.sockets));
        }
    }
}

std::string gres_as_written(const NodeLine* line, std::span<const std::string> names) {
    std::string text;
    if (line == nullptr || !line->gres) {
        return text;
    }
    for (const DeclaredGres& entry : line->gres->value) {
        if (std::ranges::count(names, entry.name) > 0) {
            text += fmt::format("{}{}{}{}{}{}", text.empty() ? "" : ",", entry.name, entry.type.empty() ? "" : ":",
                                entry.type, entry.no_consume ? ":no_consume" : "",
                                entry.count_at.has_text() ? ":" + short_count(entry.count) : "");
        }
    }
    return text;
}

}  // namespace gresly::node_boot
