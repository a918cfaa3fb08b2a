#include "gresly/queue/commands/job_ids.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/text.hpp"
#include "gresly/queue/run/streams.hpp"
#include <algorithm>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <tuple>
#include <unistd.h>

namespace gresly {
namespace {

StreamPaths paths_with_id(JobRecord job, JobId first, std::int64_t task, std::optional<std::int64_t> index) {
    SubmissionRecord submission = *job.submission;
    submission.id = first;
    job.submission = std::make_shared<const SubmissionRecord>(std::move(submission));
    job.id = first + task;
    job.array_index = index;
    return stream_paths_of(job);
}

bool has_output(const JobRecord& job, JobId first, std::span<const std::optional<std::int64_t>> tasks) {
    for (std::int64_t task = 0; task < std::ssize(tasks); ++task) {
        const std::optional<std::int64_t> index = tasks[static_cast<std::size_t>(task)];
        const StreamPaths own = paths_with_id(job, first, task, index);
        for (const auto stream : {&StreamPaths::output, &StreamPaths::error}) {
            // A name that does not change with the id is meant to be written over.
            if (::access((own.*stream).c_str(), F_OK) == 0 &&
                own.*stream != paths_with_id(job, first + 1, task, index).*stream) {
                return true;
            }
        }
    }
    return false;
}

}  // namespace

JobId claim_job_ids(const QueueFolder& folder, JobId least, const JobRecord& job,
                    std::span<const std::optional<std::int64_t>> tasks) {
    constexpr std::size_t width = 20;
    // If the counter is lost or cannot be locked, the files themselves still tell.
    const Descriptor counter(::open(folder.id_counter().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    ::flock(counter.get(), LOCK_EX);
    JobId first = std::max(
        least, parse_integer<std::int32_t>(trim(read_up_to(counter.get(), width).value_or(""))).value_or(0) + JobId{1});
    while (!job.attached && has_output(job, first, tasks)) {
        ++first;
    }
    std::ignore = ::pwrite(counter.get(), fmt::format("{:{}}", first + std::ssize(tasks) - 1, width).c_str(), width, 0);
    return first;
}

}  // namespace gresly
