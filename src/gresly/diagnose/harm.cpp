#include "gresly/diagnose/harm.hpp"

#include "gresly/diagnose/pipeline.hpp"
#include "gresly/evidence/scenes.hpp"
#include "gresly/simulate/job.hpp"
#include <algorithm>
#include <fmt/core.h>
#include <map>
#include <set>
#include <unordered_map>

namespace gresly {
namespace {

using Harm = std::optional<std::string>;

bool is_up(NodeState state) {
    return state == NodeState::idle || state == NodeState::unknown;
}

/// What a job can ask a node for: "gpu" and "gpu:a100", each with its count.
std::map<std::string, std::uint64_t> offers_of(const Registration& node) {
    std::map<std::string, std::uint64_t> offers;
    for (const NodeResource& resource : node.resources) {
        offers[resource.name] = resource.count;
        for (const TypeCount& type : resource.types) {
            if (!type.type.empty()) {
                offers[resource.name + ":" + type.type] += type.count;
            }
        }
    }
    return offers;
}

Harm harm_to_node(const std::string& name, const Registration& before, const Registration& after) {
    if (!is_up(after.state)) {
        return fmt::format("{} would {}", name, after.state == NodeState::drained ? "drain" : "be down");
    }
    std::map<std::string, std::uint64_t> left = offers_of(after);
    for (const auto& [what, count] : offers_of(before)) {
        if (left[what] < count) {
            return fmt::format("{} would have {} of its {} {}", name, left[what], count, what);
        }
    }
    return std::nullopt;
}

Harm harm_to_nodes(const ClusterOutcome& before, const ClusterOutcome& after) {
    std::unordered_map<std::string, const NodeGroup*> later;
    for (const NodeGroup& group : after.groups) {
        for (std::string& name : group.names()) {
            later.emplace(std::move(name), &group);
        }
    }
    std::set<std::pair<const NodeGroup*, const NodeGroup*>> compared;
    for (const NodeGroup& group : before.groups) {
        for (const std::string& name : is_up(before.state_of(group)) ? group.names() : std::vector<std::string>()) {
            const auto same = later.find(name);
            if (same == later.end() || after.state_of(*same->second) == NodeState::down) {
                return fmt::format("{} would be down", name);
            }
            if (Harm harm = compared.emplace(&group, same->second).second
                                ? harm_to_node(name, group.registration, same->second->registration)
                                : Harm()) {
                return harm;
            }
        }
    }
    return std::nullopt;
}

/// Scripts that are not at hand ask for these.
std::set<std::string> declared_types(const Evidence& evidence) {
    std::set<std::string> types;
    for (const SameNodes& nodes : evidence.cluster->nodes) {
        for (const DeclaredGres& entry : nodes.setup.entries()) {
            if (entry.name == "gpu" && !entry.type.empty() && !entry.malformed) {
                types.insert(entry.type);
            }
        }
    }
    return types;
}

std::set<int> failing_jobs(const std::shared_ptr<const Evidence>& evidence, const ClusterOutcome& nodes,
                           Release release) {
    std::set<int> failing;
    if (evidence->jobs.empty()) {
        return failing;
    }
    const JobSimulator simulator(*evidence, nodes, release);
    for (const Submission& job : evidence->jobs) {
        if (const Verdict verdict = simulator.admit(job.request, job.host).verdict();
            verdict == Verdict::rejected || verdict == Verdict::never_starts) {
            failing.insert(job.number);
        }
    }
    for (const Finding& finding : Pipeline(evidence, {.release_is_known = true, .jobs_only = true}).run(release).list) {
        if (finding.job && finding.severity == Severity::error) {
            failing.insert(*finding.job);
        }
    }
    return failing;
}

Harm harm_on(Release release, const std::shared_ptr<const Evidence>& before,
             const std::shared_ptr<const Evidence>& after) {
    const ClusterOutcome now = simulate_cluster(*before->cluster, release);
    const ClusterOutcome then = simulate_cluster(*after->cluster, release);
    if (Harm harm = harm_to_nodes(now, then)) {
        return harm;
    }
    if (!std::ranges::includes(failing_jobs(before, now, release), failing_jobs(after, then, release))) {
        return "a job that runs now would fail";
    }
    return std::nullopt;
}

std::vector<Release> releases_to_try(const Evidence& evidence, const DiagnoseOptions& options) {
    std::vector<Release> releases;
    if (const std::optional<Release> stated = evidence.release_or(options.release)) {
        releases.push_back(*stated);
    } else {
        for (const Series series : all_series) {
            if (Release(series).has(evidence.cluster->config.releases)) {
                releases.emplace_back(series);
            }
        }
    }
    if (options.upgrade_to) {
        releases.push_back(*options.upgrade_to);
    }
    return releases;
}

}  // namespace

std::optional<std::string> find_harm(const Inputs& before, const Inputs& after, const DiagnoseOptions& options) {
    const std::vector<Inputs> old_scenes = scenes_to_diagnose(before);
    const std::vector<Inputs> new_scenes = scenes_to_diagnose(after);
    for (std::size_t scene = 0; scene < std::min(old_scenes.size(), new_scenes.size()); ++scene) {
        const auto now = std::make_shared<const Evidence>(gather_evidence(old_scenes[scene]));
        const auto then = std::make_shared<const Evidence>(gather_evidence(new_scenes[scene]));
        const std::set<std::string> types = declared_types(*then);
        for (const std::string& type : declared_types(*now)) {
            if (!types.contains(type)) {
                return fmt::format("jobs that ask for the type {} would be refused", type);
            }
        }
        for (const Release release : releases_to_try(*now, options)) {
            if (const Harm harm = harm_on(release, now, then)) {
                return fmt::format("{} on Slurm {}", *harm, release.name());
            }
        }
    }
    return std::nullopt;
}

}  // namespace gresly
