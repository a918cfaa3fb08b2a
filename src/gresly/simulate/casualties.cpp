#include "gresly/simulate/casualties.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/model/config_behaviours.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>
#include <unordered_map>

namespace gresly {
namespace {

/// What the controller holds a job's saved allocation against.
struct NodeOutline {
    std::optional<CpuLayout> layout;
    /// Nothing if they are not shown.
    std::optional<std::map<std::string, std::int64_t>> devices;
    std::set<std::string> gpu_types;
};

template <typename Entries> void add_devices(const Entries& entries, NodeOutline& outline) {
    outline.devices.emplace();
    for (const auto& entry : entries) {
        (*outline.devices)[entry.name] += entry.count;
        if (entry.name == "gpu") {
            outline.gpu_types.insert(entry.type);
        }
    }
}

NodeOutline outline_of(const NodeLine& line, const SlurmConf& conf) {
    NodeOutline outline;
    // What a line leaves out depends on the release and on the hardware.
    if (line.cores_per_socket && (line.sockets || line.sockets_per_board)) {
        outline.layout = line.layout();
    }
    std::vector<DeclaredGres> entries = line.gres ? line.gres->value : std::vector<DeclaredGres>();
    std::erase_if(entries, [&](const DeclaredGres& entry) { return !conf.has_gres_type(entry.name); });
    add_devices(entries, outline);
    return outline;
}

NodeOutline outline_of(const ReportedNode& node) {
    NodeOutline outline;
    if (node.layout.is_known()) {
        outline.layout = node.layout.value();
    }
    if (!node.gres.is_unknown()) {
        add_devices(node.gres.or_empty(), outline);
    }
    return outline;
}

struct NodeBreak {
    /// Follows the node's name.
    std::string change;
    Span at;
    /// Only jobs that hold this resource are ended. Empty: all.
    std::string resource;
};

std::optional<NodeBreak> break_of(const NodeOutline& before, const NodeLine* line, const SlurmConf& conf,
                                  Release release) {
    if (line == nullptr) {
        return NodeBreak{"is no longer defined", conf.at};
    }
    NodeOutline after = outline_of(*line, conf);
    if (before.layout && after.layout &&
        (before.layout->sockets != after.layout->sockets ||
         before.layout->cores_per_socket != after.layout->cores_per_socket)) {
        return NodeBreak{fmt::format("goes from {} x {} cores to {} x {}", before.layout->sockets,
                                     before.layout->cores_per_socket, after.layout->sockets,
                                     after.layout->cores_per_socket),
                         line->cores_per_socket->at};
    }
    for (const auto& [name, count] : before.devices.value_or(std::map<std::string, std::int64_t>())) {
        if (const std::int64_t left = (*after.devices)[name];
            left != count && (name == "gpu" || name == "shard" || name == "mps")) {
            return NodeBreak{fmt::format("goes from {} to {}", counted(count, name == "gpu" ? "GPU" : name), left),
                             line->gres ? line->gres->at : line->at, name};
        }
    }
    (void)release;
    return std::nullopt;
}

bool holds_on(const ReportedJob& job, const std::string& node, std::string_view resource) {
    const auto is_there = [&](const ReportedHolding& holding) {
        return count_shown(holding.gres, resource) > 0 &&
               std::ranges::count(expand_hostlist(holding.hosts).value_or(std::vector<std::string>()), node) > 0;
    };
    const auto names_it = [&](const ReportedValues::Entry& entry) {
        return starts_with_ignoring_case(entry.key, "TresPer") && contains(entry.text.value, resource);
    };
    // A row of squeue does not tell, and a kill that is missed costs more than one that is not so.
    const bool shows_request = job.values.find("NumCPUs") != nullptr;
    return job.holdings.empty() ? !shows_request || std::ranges::any_of(job.values.entries, names_it) ||
                                      contains(job.values.text("AllocTRES"), resource)
                                : std::ranges::any_of(job.holdings, is_there);
}

class CasualtySearch {
public:
    CasualtySearch(const SlurmConf& conf, const SlurmConf& before, const SlurmState& running, Release release)
        : conf_(conf), before_(before), running_(running), release_(release) {
        for (const ReportedNode& node : running.nodes) {
            shown_.emplace(node.name, &node);
        }
    }

    std::vector<Casualties> run() && {
        for (const ReportedJob& job : running_.jobs) {
            if (job.state.or_empty() == "RUNNING" || job.state.or_empty() == "SUSPENDED") {
                examine(job);
            }
        }
        for (const ReportedNode& node : running_.jobs.empty() && !running_.all_jobs_shown
                                            ? std::span(running_.nodes)
                                            : std::span<const ReportedNode>()) {
            const std::optional<NodeBreak> broken =
                node.state.value_or(node_in_service).busy ? break_on(node.name) : std::nullopt;
            if (broken && (broken->resource.empty() || node.gres_used.is_unknown() ||
                           count_shown(node.gres_used.or_empty(), broken->resource) > 0)) {
                found_[{broken->at, broken->change}].first.insert(node.name);
            }
        }
        std::vector<Casualties> all;
        for (auto& [key, struck] : found_) {
            const std::vector<std::string> nodes(struck.first.begin(), struck.first.end());
            const bool is_of_nodes = key.second.starts_with("goes") || key.second.starts_with("is");
            all.push_back(
                {is_of_nodes ? fmt::format("{}{} {}", nodes.size() > 1 ? "each of " : "", fold_hosts(nodes), key.second)
                             : key.second,
                 key.first, nodes, std::move(struck.second)});
        }
        return all;
    }

private:
    [[nodiscard]] std::optional<NodeBreak> break_on(const std::string& node) const {
        const auto shown = shown_.find(node);
        const NodeLine* const old = before_.node(node);
        // A node that registers by itself has no line.
        if (node.empty() || (old == nullptr && conf_.node(node) == nullptr &&
                             (before_.is_complete() || conf_.find("MaxNodeCount") != nullptr))) {
            return std::nullopt;
        }
        const bool is_shown =
            shown != shown_.end() &&
            (old == nullptr || (shown->second->layout.is_known() && !shown->second->gres.is_unknown()));
        return break_of(is_shown ? outline_of(*shown->second)
                                 : (old != nullptr ? outline_of(*old, before_) : NodeOutline()),
                        conf_.node(node), conf_, release_);
    }

    void add(const ReportedJob& job, Span at, const std::string& cause, std::span<const std::string> nodes) {
        auto& [struck_nodes, jobs] = found_[{at, cause}];
        struck_nodes.insert(nodes.begin(), nodes.end());
        jobs.push_back(job.id);
    }

    void examine(const ReportedJob& job) {
        const std::vector<std::string>& nodes = job.nodes.or_empty();
        const auto is_its_own = [&](const PartitionLine& line) {
            // squeue cuts a partition's name.
            return job.values.find("NumCPUs") != nullptr ? line.name.value == job.partition.or_empty()
                                                         : line.name.value.starts_with(job.partition.or_empty());
        };
        if (job.partition.is_known() && std::ranges::none_of(conf_.partitions, is_its_own)) {
            add(job, conf_.at, fmt::format("partition {} is no longer defined", job.partition.value()), nodes);
            return;
        }
        if (const Setting* const plugin = conf_.find("SelectType");
            plugin != nullptr && !select_type().empty() && plugin->value != select_type() &&
            (plugin->value == "select/linear" || select_type() == "select/linear")) {
            add(job, plugin->at, "SelectType changes", nodes);
            return;
        }
        for (const std::string& node : nodes) {
            if (const std::optional<NodeBreak> broken = break_on(node);
                broken && (broken->resource.empty() || holds_on(job, node, broken->resource))) {
                add(job, broken->at, broken->change, {&node, 1});
                return;
            }
        }
    }

    [[nodiscard]] std::string_view select_type() const {
        const Setting* const plugin = before_.find("SelectType");
        return plugin != nullptr ? plugin->value : running_.settings.text("SelectType");
    }

    const SlurmConf& conf_;
    const SlurmConf& before_;
    const SlurmState& running_;
    Release release_;
    std::unordered_map<std::string_view, const ReportedNode*> shown_;
    /// By place and cause, the nodes and the jobs.
    std::map<std::pair<Span, std::string>, std::pair<std::set<std::string>, std::vector<std::string>>> found_;
};

}  // namespace

std::vector<Casualties> casualties_of(const SlurmConf& conf, const SlurmConf& before, const SlurmState& running,
                                      Release release) {
    return conf.is_complete() ? CasualtySearch(conf, before, running, release).run() : std::vector<Casualties>();
}

}  // namespace gresly
