#include "gresly/simulate/cluster.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/engine/node/controller.hpp"
#include "gresly/engine/node/register.hpp"
#include "gresly/simulate/setup_key.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

namespace gresly {
namespace {

struct AssumptionWording {
    bool NodeAssumptions::* is_made;
    std::string_view before;
    std::string_view after;
};

constexpr std::array<AssumptionWording, 4> assumption_wordings{{
    {&NodeAssumptions::gpus, "the hardware of", "is as configured"},
    {&NodeAssumptions::gres_conf, "gres.conf gives", "the GPUs that slurm.conf declares"},
    {&NodeAssumptions::declaration, "slurm.conf declares for", "the resources that gres.conf gives"},
    {&NodeAssumptions::detector, "Slurm on", "has the library that AutoDetect needs"},
}};

}  // namespace

std::vector<std::string> NodeGroup::names() const {
    std::vector<std::string> all;
    for (const SameNodes* const member : members) {
        all.insert(all.end(), member->names.begin(), member->names.end());
    }
    return all;
}

NodeState ClusterOutcome::state_of(const NodeGroup& group) const {
    return controller.fault ? NodeState::down : group.registration.state;
}

bool ClusterOutcome::has_failure() const {
    return controller.fault ||
           std::ranges::any_of(groups, [](const NodeGroup& group) { return group.registration.failure() != nullptr; });
}

std::vector<std::string> ClusterOutcome::assumptions() const {
    std::vector<std::string> sentences;
    for (const AssumptionWording& wording : assumption_wordings) {
        bool is_made = false;
        std::vector<std::string> names;
        for (const NodeGroup& group : groups) {
            if (group.registration.assumed.*wording.is_made) {
                is_made = true;
                std::ranges::move(group.names(), std::back_inserter(names));
            }
        }
        if (is_made) {
            const std::string nodes = names.empty() ? "the node" : fold_hosts(std::move(names));
            sentences.push_back(fmt::format("{} {} {}", wording.before, nodes, wording.after));
        }
    }
    return sentences;
}

ClusterOutcome simulate_cluster(const ClusterEvidence& evidence, Release release) {
    ClusterOutcome outcome{.controller = start_controller(evidence.config.controller, release)};
    SetupKeys keys;
    std::unordered_map<std::string, std::size_t> group_of_key;
    for (const SameNodes& nodes : evidence.nodes) {
        const auto [group, is_new] = group_of_key.try_emplace(keys.key_of(nodes.setup), outcome.groups.size());
        if (is_new) {
            outcome.groups.push_back({.registration = register_node(nodes.setup, release)});
        }
        outcome.groups[group->second].members.push_back(&nodes);
    }
    return outcome;
}

}  // namespace gresly
