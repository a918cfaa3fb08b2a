#pragma once

#include "gresly/queue/commands/submit.hpp"
#include "gresly/queue/process/lifeline.hpp"

#include <functional>

namespace gresly {

// What srun and salloc have in common: a job that lasts as long as the command that asked for it.

/// This process's variables, less those of a real Slurm's job, whose options are not a local job's.
Environment callers_environment();

struct GrantedJob {
    const Site& site;
    const JobRecord& record;
    const Job& job;
    /// The caller's, with the job's.
    Environment environment;
    const Lifeline& lifeline;
};

/// Submits the job, waits for it, runs `body` and ends the job. Gives the exit status.
Result<int> run_attached(const QueueCall& call, const Request& request, const Environment& own, const std::string& name,
                         const std::function<Result<int>(GrantedJob)>& body);

}  // namespace gresly
