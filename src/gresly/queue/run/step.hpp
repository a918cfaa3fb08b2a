#pragma once

#include "gresly/queue/queue.hpp"
#include "gresly/queue/run/tasks.hpp"

namespace gresly {

/// A step that the engine has laid out.
struct StepPlan {
    const Site& site;
    const JobRecord& job;
    const Request& request;
    const Step& step;
    int number = 0;
};

/// Opens the tasks' files in `files`, and works out how each starts. `caller` is srun's environment in the job.
Result<TaskSet> prepare_tasks(const StepPlan& plan, const QueueFolder& folder, const Environment& caller,
                              StreamFiles& files);

/// "gpu01: tasks 1-2: Exited with exit code 3", for each node and each way of failing.
std::vector<std::string> describe_failures(const StepPlan& plan, const std::vector<Ending>& endings);

/// The worst exit, the CPU time of all, and the most memory of one.
Ending combined(const std::vector<Ending>& endings);

}  // namespace gresly
