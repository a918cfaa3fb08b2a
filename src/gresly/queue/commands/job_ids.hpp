#pragma once

#include "gresly/queue/store/folder.hpp"
#include "gresly/queue/store/records.hpp"
#include <optional>
#include <span>

namespace gresly {

/// The first of as many ids as there are `tasks`, from `least` on. No other queue of the user has given them out, and
/// no output file is named after them yet. `job` is the first task, as far as it is known without an id.
JobId claim_job_ids(const QueueFolder& folder, JobId least, const JobRecord& job,
                    std::span<const std::optional<std::int64_t>> tasks);

}  // namespace gresly
