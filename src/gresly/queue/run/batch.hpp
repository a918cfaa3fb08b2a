#pragma once

#include "gresly/base/file.hpp"
#include "gresly/queue/queue.hpp"

#include <sys/types.h>

namespace gresly {

struct BatchProcess {
    pid_t id = 0;
    /// Its standard error, where the queue says why it ends the job.
    Descriptor error;
};

/// Starts a job's script, as a child of this process.
Result<BatchProcess> start_batch_script(Queue& queue, const JobRecord& record, const Payload& payload);

}  // namespace gresly
