#pragma once

#include "gresly/queue/process/spawn.hpp"
#include "gresly/queue/run/ending.hpp"
#include "gresly/queue/run/mpi_server.hpp"
#include "gresly/queue/run/streams.hpp"

namespace gresly {

/// The tasks of one step, ready to start, and what ends them early.
struct TaskSet {
    std::vector<ProcessStart> tasks;
    LabelRelay labels;
    InputBroadcast input;
    Termination termination;
    /// Null if they are no MPI program.
    std::unique_ptr<MpiServer> mpi;
    bool ends_on_bad_exit = false;
    /// How long the others may go on once one has ended.
    std::optional<std::int64_t> seconds_after_first;
    std::optional<Timestamp> deadline;
};

struct TaskOutcomes {
    /// By rank.
    std::vector<Ending> endings;
    /// Why they were ended, if they were.
    std::optional<JobState> cause;
};

/// Runs the tasks as children of this process, which must have no others, and ends all that they leave behind.
/// `supervisor` is the lifeline of the job's.
Result<TaskOutcomes> run_tasks(TaskSet& set, const Lifeline& lifeline, const std::string& supervisor);

}  // namespace gresly
