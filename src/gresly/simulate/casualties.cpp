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

NodeOutline outline_of(const NodeLine& line) {
    NodeOutline outline;
    // What a line leaves out depends on the release and on the hardware.
    if (line.cores_per_socket && (line.sockets || line.sockets_per_board)) {
        outline.layout = line.layout();
    }
    add_devices(line.gres ? line.gres->value : std::vector<DeclaredGres>(), outline);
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
    /// If not empty, only those that hold one of these types.
    std::vector<std::string> types;
};

std::optional<NodeBreak> break_of(const NodeOutline& before, const NodeLine* line, const SlurmConf& conf,
                                  Release release) {
    if (line == nullptr) {
        return NodeBreak{"is no longer defined", conf.at};
    }
    NodeOutline after = outline_of(*line);
    if (before.layout && after.layout && before.layout->cores() != after.layout->cores()) {
        return NodeBreak{fmt::format("goes from {} cores to {}", before.layout->cores(), after.layout->cores()),
                         line->cores_per_socket->at};
    }
    for (const auto& [name, count] : before.devices.value_or(std::map<std::string, std::int64_t>())) {
        if (const std::int64_t left = (*after.devices)[name];
            left != count && (name == "gpu" || name == "shard" || name == "mps")) {
            return NodeBreak{fmt::format("goes from {} to {}", counted(count, name == "gpu" ? "GPU" : name), left),
                             line->gres ? line->gres->at : line->at, name};
        }
    }
    std::vector<std::string> gone;
    std::ranges::set_difference(before.gpu_types, after.gpu_types, std::back_inserter(gone));
    std::erase(gone, "");
    if (gone.empty() || !line->gres || !release.has(behaviour::lost_type_kills_jobs)) {
        return std::nullopt;
    }
    return NodeBreak{fmt::format("is left with no GPU of type {}", listed(gone, "or")), line->gres->at, "gpu", gone};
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

/// Whether it asked for that type or not.
bool may_hold_type(const ReportedJob& job, std::span<const std::string> types) {
    return job.holdings.empty() || std::ranges::any_of(job.holdings, [&](const ReportedHolding& holding) {
               return std::ranges::find_first_of(holding.gres, types, {}, &ReportedGres::type) != holding.gres.end();
           });
}

bool ends(const NodeBreak& broken, const ReportedJob& job, const std::string& node) {
    return broken.resource.empty() ||
           (holds_on(job, node, broken.resource) && (broken.types.empty() || may_hold_type(job, broken.types)));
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
            const bool is_of_nodes = !key.second.starts_with("partition");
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
        if (node.empty() ||
            (old == nullptr && conf_.node(node) == nullptr && (before_.is_complete() || conf_.takes_dynamic_nodes()))) {
            return std::nullopt;
        }
        const bool is_shown =
            shown != shown_.end() &&
            (old == nullptr || (shown->second->layout.is_known() && !shown->second->gres.is_unknown()));
        const NodeOutline configured = old != nullptr ? outline_of(*old) : NodeOutline();
        return break_of(is_shown ? outline_of(*shown->second) : configured, conf_.node(node), conf_, release_);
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
        for (const std::string& node : nodes) {
            if (const std::optional<NodeBreak> broken = break_on(node); broken && ends(*broken, job, node)) {
                add(job, broken->at, broken->change, {&node, 1});
                return;
            }
        }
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
