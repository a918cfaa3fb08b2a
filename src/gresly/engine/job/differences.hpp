#pragma once

#include "gresly/model/allocation.hpp"
#include "gresly/model/release.hpp"
#include "gresly/model/unchecked.hpp"

#include <optional>

namespace gresly {

/// Whether this is one of the requests on which Slurm follows no rule that we could find, so that its answer may not
/// be the engine's. docs/scheduling.md lists them.
std::optional<Unchecked> known_difference(const Admission& admission, const Cluster& cluster, Release release);

}  // namespace gresly
