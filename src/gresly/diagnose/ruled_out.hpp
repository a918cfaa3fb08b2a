#pragma once

#include "gresly/model/inputs.hpp"

#include <set>
#include <string_view>

namespace gresly {

struct ClusterEvidence;

/// The rules for which the evidence shows enough to say that they do not apply, and which are so no candidates for an
/// unexplained message.
std::set<std::string_view> ruled_out_causes(const Inputs& inputs, const ClusterEvidence& cluster);

}  // namespace gresly
