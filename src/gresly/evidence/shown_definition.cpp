#include "gresly/evidence/shown_definition.hpp"

#include "gresly/base/text.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace gresly {
namespace {

template <typename T> Given<T> given(const Fact<T>& fact) {
    return fact.is_known() ? Given<T>({fact.value(), fact.at()}) : std::nullopt;
}

/// shard and mps are shown with the types of their GPUs, which the line need not have.
std::vector<DeclaredGres> entries_from(const std::vector<ReportedGres>& shown) {
    std::vector<DeclaredGres> entries;
    for (const ReportedGres& item : shown) {
        const bool is_shared = item.name == "shard" || item.name == "mps";
        const std::int64_t count = std::clamp<std::int64_t>(item.count, 0, largest_gres_count);
        if (is_shared && !entries.empty() && entries.back().name == item.name) {
            entries.back().count = std::min(entries.back().count + count, largest_gres_count);
            continue;
        }
        const std::string type = is_shared || item.type == "(null)" ? "" : item.type;
        entries.push_back({.name = item.name,
                           .type = type,
                           .count = count,
                           .no_consume = item.no_consume,
                           .at = item.at,
                           .name_at = item.at,
                           .type_at = type.empty() ? Span() : item.at,
                           .count_at = item.at});
    }
    return entries;
}

/// A node with too few devices shows those that it has, and its Reason how many it should. False if that does not
/// tell what each entry declares.
bool restore_count(const ReportedNode& node, std::vector<DeclaredGres>& entries) {
    static const LazyRE2 shortfall = {
        R"(gres/(\w+) count (?:reported lower than configured|too low) \(\d+ < (\d{1,9})\))", RE2::Latin1};
    std::string name;
    std::int64_t configured = 0;
    if (node.reason.or_empty().empty() || !RE2::PartialMatch(node.reason.or_empty(), *shortfall, &name, &configured)) {
        const auto has_sockets = [](const ReportedGres& item) { return item.sockets.has_value(); };
        const bool was_refused =
            node.state.value_or(node_in_service).invalid || contains(node.reason.or_empty(), "gres/");
        return !was_refused ||
               (std::ranges::none_of(node.gres.or_empty(), has_sockets) && !contains(node.reason.or_empty(), "GRES "));
    }
    if (count_shown(node.gres.or_empty(), name) == configured) {
        return true;
    }
    if (std::ranges::count(entries, name, &DeclaredGres::name) != 1) {
        return false;
    }
    std::ranges::find(entries, name, &DeclaredGres::name)->count = configured;
    return true;
}

}  // namespace

std::optional<NodeLine> definition_from(const ReportedNode& node) {
    std::vector<DeclaredGres> entries = entries_from(node.gres.or_empty());
    if (node.gres.is_unknown() || !restore_count(node, entries)) {
        return std::nullopt;
    }
    NodeLine line{.at = node.at, .names = {{node.name}, node.at}};
    if (!entries.empty()) {
        line.gres = {std::move(entries), node.gres.at()};
    }
    line.cpus = given(node.cpus);
    if (node.layout.is_known() && !node.sizes_are_minimums) {
        line.sockets = {node.layout.value().sockets, node.layout.at()};
        line.cores_per_socket = {node.layout.value().cores_per_socket, node.layout.at()};
        line.threads_per_core = {node.layout.value().threads_per_core, node.layout.at()};
    }
    line.real_memory = given(node.memory_mb);
    line.features = given(node.features);
    if (node.weight.is_known()) {
        line.weight = {node.weight.value(), node.weight.at()};
    }
    return line;
}

}  // namespace gresly
