#pragma once

#include "gresly/read/config/parser.hpp"

namespace gresly {

/// A NodeName record on top of the defaults. Its `names` are left to the caller.
NodeLine read_node_line(ConfigParser& parser, const Record& record, NodeLine defaults);
/// The same for a PartitionName record, whose `nodes` are left to the caller.
PartitionLine read_partition_line(ConfigParser& parser, const Record& record, PartitionLine defaults);

}  // namespace gresly
