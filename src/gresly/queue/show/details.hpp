#pragma once

#include "gresly/queue/show/job_view.hpp"
#include "gresly/queue/show/node_view.hpp"

// What `scontrol show` prints. It leaves out the fields about what the queue does not have.
namespace gresly {

/// The lines of one record.
using Details = std::vector<std::string>;

/// With a site, also what the job holds on each node.
Details job_details(const JobView& view, const Site* site);
Details node_details(const SiteUsage& usage, std::size_t node, bool with_gres_used);
Details partition_details(const Cluster& cluster, const Partition& partition);

std::string format_details(const Details& details, bool on_one_line);

}  // namespace gresly
