#include "gresly/queue/store/spare.hpp"

#include "gresly/queue/store/folder.hpp"
#include <fmt/core.h>
#include <tuple>
#include <unistd.h>

namespace gresly {

std::filesystem::path spare_folder_of(const JobRecord& job) {
    return fmt::format("/dev/shm/gresly-{}-{:x}", ::geteuid(), job.mark);
}

Result<Store> open_spare_store(const JobRecord& job) {
    return make_private_folder(spare_folder_of(job)).and_then([&] {
        return Store::open(spare_folder_of(job) / "steps.db", Journal::rollback);
    });
}

std::vector<StepRecord> spare_steps_of(const JobRecord& job) {
    std::vector<StepRecord> steps;
    if (::access(spare_folder_of(job).c_str(), F_OK) == 0) {
        std::ignore = open_spare_store(job).and_then(
            [&](Store spare) { return spare.read([&] { steps = spare.steps(job.id); }); });
    }
    return steps;
}

std::vector<StepRecord> all_running_steps(Store& store, const JobRecord& job) {
    std::vector<StepRecord> steps = spare_steps_of(job);
    std::erase_if(steps, [](const StepRecord& step) { return step.ended.has_value(); });
    const std::vector<StepRecord> recorded = store.running_steps(job.id);
    steps.insert(steps.end(), recorded.begin(), recorded.end());
    return steps;
}

}  // namespace gresly
