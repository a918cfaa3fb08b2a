#include "gresly/queue/commands/job_control.hpp"

#include "gresly/base/text.hpp"
#include "gresly/model/slurm_values.hpp"
#include "gresly/queue/commands/selection.hpp"
#include "gresly/queue/process/lifeline.hpp"
#include "gresly/queue/request/stored.hpp"
#include "gresly/queue/schedule/change.hpp"
#include "gresly/queue/schedule/conditions.hpp"
#include "gresly/queue/schedule/lifecycle.hpp"

namespace gresly {
namespace {

/// Gives Slurm's complaint, if it has one.
std::string_view set_hold(Store& store, JobRecord& job, bool held) {
    if (job.ended) {
        return "Job has already finished";
    }
    job.held = held;
    job.state == JobState::pending ? review_job(store, job) : store.save(job);
    return {};
}

std::string_view requeue_job(Store& store, JobRecord& job, bool held) {
    if (job.state == JobState::pending) {
        return "Job is pending execution";
    }
    if (job.attached) {
        return "Only batch jobs are accepted or processed";
    }
    if (job.submission->option("no-requeue")) {
        return "Requested operation is presently disabled";
    }
    if (!store.payload(job.submission->id)) {
        return "Job has already finished";
    }
    job.held = job.held || held;
    job.is_active() ? begin_ending(store, job, JobState::pending) : finish_job(store, job, JobState::pending);
    return {};
}

using JobAction = std::function<std::string_view(Store&, JobRecord&)>;

Result<int> control_jobs(const QueueCall& call, const std::vector<std::string>& names, const JobAction& action) {
    const auto targets = parse_job_targets(names);
    if (!targets || targets->empty()) {
        return targets ? fail("too few arguments: name a job") : pass_on(targets);
    }
    Store& store = call.queue.store();
    std::string complaints;
    std::vector<std::string> supervisors;
    const Result<> done = change_queue(call.queue, [&] {
        for (const JobTarget& target : *targets) {
            // One task of an array that it applies to is enough.
            std::string_view complaint = "Invalid job id specified";
            for (JobRecord& job : jobs_named(store, target.job)) {
                const std::string_view own = action(store, job);
                complaint = complaint.empty() ? complaint : own;
                if (job.is_active()) {
                    supervisors.push_back(call.queue.folder().supervisor_lifeline(job));
                }
            }
            complaints += complaint.empty() ? "" : fmt::format("{} for job {}\n", complaint, target.text);
        }
        return Result<>();
    });
    return done.map([&] {
        std::ranges::for_each(supervisors, [](const std::string& lifeline) { send_note(lifeline); });
        print_error_text(complaints);
        return complaints.empty() ? 0 : 1;
    });
}

/// `sign` is 1 or -1 to add to the limit, and 0 to replace it.
std::string_view set_time_limit(Store& store, JobRecord& job, std::int64_t minutes, int sign) {
    if (job.ended) {
        return "Job has already finished";
    }
    if (sign != 0 && (!job.minutes || *job.minutes + (sign * minutes) <= 0)) {
        return "Requested time limit is invalid (missing or exceeds some limit)";
    }
    job.minutes = time_limit_of(sign == 0 ? minutes : *job.minutes + (sign * minutes));
    if (job.is_active()) {
        store.save(job);
        return {};
    }
    // A job that waits is placed by its submission's options.
    std::vector<std::string> options = job.submission->options;
    std::erase_if(options, [](const std::string& item) { return item.starts_with("time="); });
    options.push_back("time=" + format_minutes(job.minutes.value_or(unlimited_minutes)));
    store.set_options(job.submission->id, options);
    review_job(store, job);
    return {};
}

}  // namespace

Result<int> hold_jobs(const QueueCall& call, const std::vector<std::string>& names, bool held) {
    return control_jobs(call, names, [=](Store& store, JobRecord& job) { return set_hold(store, job, held); });
}

Result<int> requeue_jobs(const QueueCall& call, const std::vector<std::string>& names, bool held) {
    return control_jobs(call, names, [=](Store& store, JobRecord& job) { return requeue_job(store, job, held); });
}

Result<int> update_jobs(const QueueCall& call, const std::vector<std::string>& settings) {
    std::string names;
    std::string limit;
    for (std::size_t at = 0; at < settings.size(); ++at) {
        const std::size_t equals = settings[at].find('=');
        const std::string key = to_lower(settings[at].substr(0, equals));
        const std::string value = equals == std::string::npos ? "" : settings[at].substr(equals + 1);
        if (key == "job" || key == "jobid") {
            names = value.empty() && at + 1 < settings.size() ? settings[++at] : value;
        } else if (key.size() >= 4 && std::string_view("timelimit").starts_with(key)) {
            limit = value;
        } else if (key == "timelimit+" || key == "timelimit-") {
            limit = key.back() + value;
        } else {
            return fail("the local queue cannot update '{}'; it updates a job's TimeLimit", settings[at]);
        }
    }
    const int sign = static_cast<int>(limit.starts_with('+')) - static_cast<int>(limit.starts_with('-'));
    const auto minutes = parse_minutes(std::string_view(limit).substr(sign == 0 ? 0 : 1));
    if (!minutes) {
        return fail("Invalid TimeLimit value");
    }
    const bool names_tasks = contains(names, "_");
    return control_jobs(call, {names}, [&](Store& store, JobRecord& job) -> std::string_view {
        if (job.state == JobState::pending && job.array_index &&
            (names_tasks || std::ranges::count(split(names, ','), std::to_string(job.submission->id)) == 0)) {
            return "The local queue updates only all waiting tasks of an array together";
        }
        return set_time_limit(store, job, *minutes, sign);
    });
}

}  // namespace gresly
