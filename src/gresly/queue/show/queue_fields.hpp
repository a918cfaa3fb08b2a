#pragma once

#include "gresly/queue/show/job_view.hpp"
#include "gresly/queue/show/table.hpp"

namespace gresly {

/// squeue's.
std::span<const Field<JobView>> queue_fields();

}  // namespace gresly
