#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/unchecked.hpp"
#include "gresly/simulate/cluster.hpp"

#include <optional>
#include <span>
#include <string>
#include <unordered_map>

namespace gresly {

/// The nodes whose state a listing shows.
std::unordered_map<std::string_view, const ReportedNode*> nodes_with_state(const SlurmState& present);

/// A table with one row for equal nodes, and under each row why it is so.
std::string nodes_as_text(const ClusterOutcome& outcome, const SlurmState& present,
                          std::span<const Unchecked> unchecked, const SourceSet& sources);
/// One entry a node. `release` is nothing if the evidence does not show it.
std::string nodes_as_json(const ClusterOutcome& outcome, const SlurmState& present, std::optional<Release> release,
                          std::span<const Unchecked> unchecked, const SourceSet& sources);

}  // namespace gresly
