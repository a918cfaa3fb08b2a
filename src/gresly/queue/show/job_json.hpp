#pragma once

#include "gresly/queue/show/job_view.hpp"
#include "gresly/queue/site/site.hpp"

namespace gresly {

/// As `squeue --json` of Slurm 24.11, less the fields about what the queue does not have.
std::string jobs_as_json(const std::vector<JobView>& views, const Site& site);

}  // namespace gresly
