#pragma once

#include "gresly/queue/store/store.hpp"
#include <filesystem>
#include <vector>

namespace gresly {

// While the queue's disk is full, a running job's steps are recorded in a database in shared memory. Its supervisor
// moves them to the queue's when the job ends.

std::filesystem::path spare_folder_of(const JobRecord& job);
Result<Store> open_spare_store(const JobRecord& job);

/// Empty if the job has needed no spare store.
std::vector<StepRecord> spare_steps_of(const JobRecord& job);
/// Of both stores. Call it inside a read or a write of the queue's.
std::vector<StepRecord> all_running_steps(Store& store, const JobRecord& job);

}  // namespace gresly
