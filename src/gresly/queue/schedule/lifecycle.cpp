#include "gresly/queue/schedule/lifecycle.hpp"

#include "gresly/queue/process/family.hpp"
#include "gresly/queue/schedule/conditions.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace gresly {
namespace {

/// For so long a job that has ended can be requeued. Then its script and environment, which may hold secrets, go.
constexpr Timestamp payload_lifetime = 86'400;

void record_end(Store& store, JobRecord& job, JobState state) {
    const Timestamp now = current_time();
    const JobId submission = job.submission->id;
    job.state = state;
    job.next_state.reset();
    job.ended = now;
    store.save(job);
    if (!store.has_unfinished_job(submission)) {
        store.set_payload_expiry(submission, now + payload_lifetime);
        store.delete_expired_payloads(now);
    }
}

void settle_wait(Store& store, JobRecord& job) {
    const auto wait_for = [&](WaitsFor wait, std::string reason) {
        job.waits_for = wait;
        job.reason = std::move(reason);
    };
    const Judgement dependency = judge_dependency(store, job);
    job.not_before = std::max(job.not_before, dependency.standing == Standing::met ? dependency.from : 0);
    if (dependency.standing == Standing::failed) {
        wait_for(WaitsFor::condition, "DependencyNeverSatisfied");
    } else if (job.held || dependency.standing == Standing::unfulfilled) {
        wait_for(WaitsFor::condition, job.held ? "JobHeldUser" : "Dependency");
    } else if (job.not_before > current_time()) {
        wait_for(WaitsFor::time, "BeginTime");
    } else {
        wait_for(WaitsFor::turn, "Priority");
    }
    if (dependency.standing == Standing::failed && job.submission->option("kill-on-invalid-dep") == "yes") {
        record_end(store, job, JobState::cancelled);
    } else {
        store.save(job);
    }
}

/// The jobs of a submission for which `changed` may have decided something. All of an array is read only once a
/// condition on a whole job or array is decided, or two long arrays would take quadratic time.
std::vector<JobRecord> jobs_affected(Store& store, JobId submission, const JobRecord& changed) {
    std::optional<JobRecord> sample = store.job(submission);
    if (!sample || !sample->array_index) {
        return store.jobs_of(submission);
    }
    sample->array_index.reset();
    const SubmissionRecord& target = *changed.submission;
    for (const Condition& condition : dependency_of(*sample->submission).conditions) {
        const bool names_it = condition.job.index ? condition.job == JobName{target.id, changed.array_index}
                                                  : condition.job.id == changed.id || condition.job.id == target.id;
        const bool is_start = condition.kind == Condition::Kind::after;
        const bool is_news = is_start ? changed.is_active() || !changed.started : changed.ended.has_value();
        if (names_it && is_news && judge(store, condition, *sample).standing != Standing::unfulfilled) {
            return store.jobs_of(submission);
        }
    }
    const auto twin = changed.array_index ? store.array_task(submission, *changed.array_index) : std::nullopt;
    return twin ? std::vector{*twin} : std::vector<JobRecord>();
}

std::vector<JobRecord> dependents_of(Store& store, const JobRecord& changed) {
    std::vector<JobRecord> jobs;
    for (const JobId submission : store.dependents_of(changed.submission->id)) {
        std::ranges::move(jobs_affected(store, submission, changed), std::back_inserter(jobs));
    }
    // A singleton waits for the earlier jobs of its name.
    const auto next = changed.ended ? store.first_unfinished_job_named(changed.name) : std::nullopt;
    if (next && next->submission->id > changed.id && next->submission->option("dependency")) {
        std::ranges::move(store.jobs_of(next->submission->id), std::back_inserter(jobs));
    }
    std::erase_if(jobs, [](const JobRecord& job) {
        return job.state != JobState::pending || job.waits_for != WaitsFor::condition;
    });
    return jobs;
}

/// A dependent may be cancelled in turn, and chains of them are long, so this does not recurse.
void tell_dependents(Store& store, const JobRecord& changed) {
    for (std::vector<JobRecord> news{changed}; !news.empty();) {
        const JobRecord latest = std::move(news.back());
        news.pop_back();
        for (JobRecord& dependent : dependents_of(store, latest)) {
            settle_wait(store, dependent);
            if (dependent.ended) {
                news.push_back(std::move(dependent));
            }
        }
    }
}

void requeue(Store& store, JobRecord& job) {
    job.restarts += job.launched ? 1 : 0;
    job.state = JobState::pending;
    job.launched = false;
    job.next_state.reset();
    job.started.reset();
    job.ended.reset();
    job.ending = {};
    job.grants.clear();
    store.save_grants(job);
    store.delete_steps(job.id);
    store.set_payload_expiry(job.submission->id, std::nullopt);
    review_job(store, job);
}

}  // namespace

void review_job(Store& store, JobRecord& job) {
    settle_wait(store, job);
    if (job.ended) {
        tell_dependents(store, job);
    }
}

void start_job(Store& store, JobRecord& job, NamedGrants grants) {
    job.state = JobState::running;
    job.reason = "None";
    job.mark = new_mark();
    job.started = current_time();
    job.grants = std::move(grants);
    store.save(job);
    store.save_grants(job);
    tell_dependents(store, job);
}

void begin_ending(Store& store, JobRecord& job, JobState next) {
    job.state = JobState::completing;
    job.next_state = next;
    store.save(job);
}

void finish_job(Store& store, JobRecord& job, JobState state) {
    if (state == JobState::pending) {
        requeue(store, job);
        return;
    }
    for (StepRecord& step : store.running_steps(job.id)) {
        step.state = JobState::cancelled;
        step.ended = current_time();
        store.save(step);
    }
    record_end(store, job, state);
    tell_dependents(store, job);
}

void lose_job(Store& store, JobRecord& job) {
    if (job.next_state && job.next_state != JobState::node_fail) {
        finish_job(store, job, *job.next_state);
    } else if (!job.launched) {
        finish_job(store, job, JobState::pending);
    } else {
        job.reason = "NodeDown";
        job.note = "its supervisor was killed, or the machine went down";
        const bool may_rerun = job.submission->option("requeue") && !job.submission->option("no-requeue");
        finish_job(store, job, may_rerun ? JobState::pending : JobState::node_fail);
    }
}

}  // namespace gresly
