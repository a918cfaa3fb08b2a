#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/topology.hpp"

#include <string_view>

namespace gresly {

/// topology.conf, or `scontrol show topology`, which has the same lines.
TopologyListing read_topology_conf(SourceView source);
/// The cluster's default topology.
TopologyListing read_topology_yaml(SourceView source);

/// Whether scontrol printed this line.
bool is_shown_topology(std::string_view line);
bool looks_like_topology_file(std::string_view text, std::string_view name);

}  // namespace gresly
