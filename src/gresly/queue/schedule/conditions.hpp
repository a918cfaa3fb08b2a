#pragma once

#include "gresly/queue/request/dependency.hpp"
#include "gresly/queue/store/store.hpp"

// What a job's dependency comes to. Call these inside a transaction.
namespace gresly {

enum class Standing : std::uint8_t { failed, unfulfilled, met };

struct Judgement {
    Standing standing = Standing::met;
    /// If it is met: from when on.
    Timestamp from = 0;
};

Dependency dependency_of(const SubmissionRecord& submission);
/// The job that a name means, or the first of its array.
std::optional<JobRecord> job_named(Store& store, JobName name);
/// All jobs that it means.
std::vector<JobRecord> jobs_named(Store& store, JobName name);

Judgement judge(Store& store, const Condition& condition, const JobRecord& waiting);
Judgement judge_dependency(Store& store, const JobRecord& waiting);
/// "afterok:7(unfulfilled),afterok:8(failed)". Empty if nothing is left to wait for.
std::string remaining_dependency(Store& store, const JobRecord& waiting);

}  // namespace gresly
