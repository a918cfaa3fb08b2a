#pragma once

#include "gresly/diagnose/diagnosis.hpp"
#include "gresly/model/registration.hpp"

#include "gresly/base/result.hpp"
#include <optional>
#include <string>
#include <vector>

namespace gresly {

struct NodeStanding {
    NodeState state = NodeState::idle;
    std::string gres;

    auto operator<=>(const NodeStanding&) const = default;
};

struct NodeChange {
    std::vector<std::string> nodes;
    /// Nothing: they are not defined.
    std::optional<NodeStanding> before;
    std::optional<NodeStanding> after;
};

struct JobChange {
    enum class Effect : std::uint8_t { killed, never_starts };

    std::string id;
    Effect effect = Effect::killed;
};

/// What follows if one configuration replaces another.
struct ConfigChange {
    /// Its findings are those that the new one brings.
    Diagnosis diagnosis;
    std::vector<Finding> fixed;
    std::vector<NodeChange> nodes;
    std::vector<JobChange> jobs;
    /// In order. Empty if the two do not differ.
    std::vector<std::string> steps;
};

/// All three share their sources. Of `cluster`, the hardware, the listings and the release count.
Result<ConfigChange> compare_configs(const Inputs& before, const Inputs& after, const Inputs& cluster,
                                     std::optional<Release> named);

}  // namespace gresly
