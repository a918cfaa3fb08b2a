#include "gresly/simulate/shown_states.hpp"

#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace gresly {
namespace {

/// A node's state, Reason and Gres.
using Standing = std::tuple<NodeState, std::string, std::string>;

Standing shown_standing(const ReportedNode& node, const Registration& simulated, const SourceSet& sources) {
    NodeState state = node.state.value_or(node_in_service).takes_jobs() ? NodeState::idle : NodeState::down;
    state = node.state.value_or(node_in_service).drained || node.state.value_or(node_in_service).invalid
                ? NodeState::drained
                : state;
    const std::string gres(node.gres.is_known() ? sources.text(node.gres.at()) : "");
    return {state, node.reason.or_empty(), node.gres.is_unknown() ? simulated.gres : gres};
}

Registration with_standing(Registration registration, const Standing& standing) {
    std::tie(registration.state, registration.reason, registration.gres) = standing;
    if (registration.state != NodeState::unknown) {
        registration.reasons.clear();
        registration.assumed = {};
    }
    return registration;
}

}  // namespace

SettledOutcome::SettledOutcome(ClusterOutcome simulated, const SlurmState& slurm, const SourceSet& sources)
    : outcome_{.controller = simulated.controller} {
    std::unordered_map<std::string_view, const ReportedNode*> shown;
    for (const ReportedNode& node : slurm.nodes) {
        if (node.state.is_known() && !simulated.controller.fault) {
            shown.emplace(node.name, &node);
        }
    }
    for (NodeGroup& group : simulated.groups) {
        const Registration& registration = group.registration;
        if (registration.state != NodeState::unknown || shown.empty() || group.members.front()->names.empty()) {
            outcome_.groups.push_back(std::move(group));
            continue;
        }
        std::map<Standing, std::vector<std::string>> names_by_standing;
        for (std::string& name : group.names()) {
            Standing standing{NodeState::unknown, "", registration.gres};
            if (const auto found = shown.find(name); found != shown.end()) {
                standing = shown_standing(*found->second, registration, sources);
                shown_nodes_.push_back(name);
                shows_failure_ = shows_failure_ || !found->second->state.value_or(node_in_service).takes_jobs();
            }
            names_by_standing[standing].push_back(std::move(name));
        }
        for (auto& [standing, names] : names_by_standing) {
            members_.push_back({std::move(names), group.setup()});
            outcome_.groups.push_back({with_standing(registration, standing), {&members_.back()}});
        }
    }
}

}  // namespace gresly
