#pragma once

#include "gresly/queue/store/store.hpp"

// Every change of a job's state. Each saves the job and deals with those that depend on it; call them inside a write.
namespace gresly {

/// Works out what a pending job waits for.
void review_job(Store& store, JobRecord& job);
void start_job(Store& store, JobRecord& job, NamedGrants grants);
/// Leaves a running job for its supervisor to end. `JobState::pending` requeues it.
void begin_ending(Store& store, JobRecord& job, JobState next);
/// Frees what it holds, so none of its processes may be left. `JobState::pending` requeues it.
void finish_job(Store& store, JobRecord& job, JobState state);
/// As `finish_job`, for a run that lost its supervisor. It waits again only if nothing of it ran, or it has --requeue.
void lose_job(Store& store, JobRecord& job);

}  // namespace gresly
