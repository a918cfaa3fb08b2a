#pragma once

#include "gresly/queue/commands/call.hpp"

namespace gresly {

// What scontrol changes. `names` are lists of jobs. Each gives the exit status.

Result<int> hold_jobs(const QueueCall& call, const std::vector<std::string>& names, bool held);
Result<int> requeue_jobs(const QueueCall& call, const std::vector<std::string>& names, bool held);

/// `settings` are such as "JobId=7" and "TimeLimit=+30".
Result<int> update_jobs(const QueueCall& call, const std::vector<std::string>& settings);

}  // namespace gresly
