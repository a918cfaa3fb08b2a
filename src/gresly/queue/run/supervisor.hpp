#pragma once

#include "gresly/queue/process/lifeline.hpp"
#include "gresly/queue/queue.hpp"

namespace gresly {

/// Sees one run of a job through: starts its script, enforces its time limit, passes signals on, ends all of its
/// processes, records how it ended, and schedules what comes next.
Result<> supervise(Queue& queue, JobId job, Lifeline lifeline);

/// Schedules the queue at each --begin time, for as long as a job waits for one.
Result<> keep_alarm(Queue& queue, Lifeline lifeline);

}  // namespace gresly
