#pragma once

#include "gresly/queue/commands/call.hpp"

namespace gresly {

/// Runs one srun in a job that holds its resources, once its other steps leave room, and gives srun's exit status.
Result<int> run_step(const QueueCall& call, const Site& site, const JobRecord& record, const Job& job,
                     const Request& request, const Environment& environment);

/// When --immediate gives up waiting.
std::optional<Timestamp> patience_of(const Request& request);

}  // namespace gresly
