#include "gresly/base/text.hpp"
#include "gresly/queue/commands/selection.hpp"
#include "gresly/queue/process/lifeline.hpp"
#include "gresly/queue/process/signals.hpp"
#include "gresly/queue/schedule/change.hpp"
#include "gresly/queue/schedule/conditions.hpp"
#include "gresly/queue/schedule/lifecycle.hpp"

#include "gresly/queue/store/spare.hpp"
#include <limits>

namespace gresly {
namespace {

constexpr auto scancel_flags = std::to_array<Flag>({
    {"account", 'A', Flag::Value::required, "ACCOUNT"},
    {"batch", 'b', Flag::Value::none, "BATCH"},
    {"full", 'f', Flag::Value::none, "FULL"},
    {"me"},
    {"name", 'n', Flag::Value::required, "NAME", "", "jobname"},
    {"nodelist", 'w', Flag::Value::required},
    {"partition", 'p', Flag::Value::required, "PARTITION"},
    {"qos", 'q', Flag::Value::required, "QOS"},
    {"quiet", 'Q'},
    {"signal", 's', Flag::Value::required},
    {"states", 't', Flag::Value::required, "STATE"},
    {"user", 'u', Flag::Value::required, "USER", "me"},
});

/// Works inside a write, and keeps what is to be sent and said until that is on disk.
class Cancellation {
public:
    Cancellation(Queue& queue, const Flags& flags, const JobFilter& filter, std::optional<int> signal, bool may_write)
        : queue_(queue), flags_(flags), filter_(filter), signal_(signal), may_write_(may_write) {}

    [[nodiscard]] bool left_a_job() const { return left_a_job_; }

    void act_on(const JobTarget& target) {
        const std::vector<JobRecord> jobs = jobs_named(queue_.store(), target.job);
        if (std::ranges::all_of(jobs, [](const JobRecord& job) { return job.ended.has_value(); })) {
            complain(target, jobs.empty() ? "Invalid job id specified" : "Job/step already completing or completed");
        } else if (signal_ && !ends_jobs() && std::ranges::none_of(jobs, &JobRecord::is_active)) {
            complain(target, "Job is pending execution");
        }
        act_on(jobs, target.step);
    }

    void act_on(const std::vector<JobRecord>& jobs, const std::string& step) {
        for (const JobRecord& listed : jobs) {
            // Cancelling an earlier one may have changed it.
            std::optional<JobRecord> job = queue_.store().job(listed.id);
            if (!job || job->ended || !filter_.admits(*job)) {
                continue;
            }
            if (step.empty() && ends_jobs()) {
                cancel(*job);
            } else if (job->is_active()) {
                send_signal(*job, step);
            }
        }
    }

    int conclude(const QueueCall& call) const {
        for (const auto& [lifeline, note] : notes_) {
            send_note(lifeline, note);
        }
        // Slurm takes it for success that a job to be cancelled is gone already.
        const bool is_failure = signal_ && !complaints_.empty() && !flags_.has("quiet");
        if (is_failure || flags_.has("verbose")) {
            std::ranges::for_each(complaints_, [&](const std::string& complaint) { call.say(complaint); });
        }
        return is_failure ? 1 : 0;
    }

private:
    [[nodiscard]] bool ends_jobs() const { return !signal_ || signal_ == SIGKILL; }

    void complain(const JobTarget& target, std::string_view cause) {
        complaints_.push_back(fmt::format("error: Kill job error on job id {}: {}", target.text, cause));
    }

    void cancel(JobRecord& job) {
        if (!may_write_) {
            left_a_job_ = left_a_job_ || !job.is_active();
            notes_.emplace_back(queue_.folder().supervisor_lifeline(job), Note{Note::Kind::cancel});
        } else if (job.is_active()) {
            begin_ending(queue_.store(), job,
                         job.next_state == JobState::timeout ? JobState::timeout : JobState::cancelled);
            notes_.emplace_back(queue_.folder().supervisor_lifeline(job), Note());
            if (signal_) {
                send_signal(job, "");
            }
        } else {
            finish_job(queue_.store(), job, JobState::cancelled);
            notes_.emplace_back(queue_.folder().client_lifeline(job.id), Note());
        }
    }

    /// Without --batch or --full, only steps get a signal that does not end the job.
    void send_signal(const JobRecord& job, const std::string& step) {
        const auto number = static_cast<std::uint8_t>(signal_.value_or(SIGKILL));
        const bool is_full = step.empty() && (flags_.has("full") || ends_jobs());
        const bool is_batch = step == "batch" || (step.empty() && flags_.has("batch"));
        if (is_full || is_batch) {
            notes_.emplace_back(queue_.folder().supervisor_lifeline(job),
                                Note{is_full ? Note::Kind::signal_group : Note::Kind::signal, number});
        }
        for (const StepRecord& running : all_running_steps(queue_.store(), job)) {
            if (is_full || (!is_batch && (step.empty() || parse_integer(step) == running.number))) {
                notes_.emplace_back(queue_.folder().step_lifeline(job, running.number),
                                    Note{Note::Kind::signal, number});
            }
        }
    }

    Queue& queue_;
    const Flags& flags_;
    const JobFilter& filter_;
    std::optional<int> signal_;
    bool may_write_;
    bool left_a_job_ = false;
    std::vector<std::pair<std::string, Note>> notes_;
    std::vector<std::string> complaints_;
};

Result<int> cancel_jobs(const QueueCall& call, const Flags& flags) {
    const auto targets = parse_job_targets(flags.operands());
    const auto filter = JobFilter::of(flags);
    if (const Error* error = first_error(targets, filter)) {
        return tl::unexpected(*error);
    }
    // An empty word, as from a variable that is not set, must not leave the filter to choose from all jobs.
    if (targets->empty() && (!filter->has_criteria() || !flags.operands().empty())) {
        return fail("No job identification provided");
    }
    const std::optional<int> signal = signal_named(flags.value("signal"));
    if (flags.has("signal") && !signal) {
        return fail("Unknown job signal: {}", flags.value("signal"));
    }
    const auto act = [&](Cancellation& cancellation) {
        for (const JobTarget& target : *targets) {
            cancellation.act_on(target);
        }
        if (targets->empty()) {
            cancellation.act_on(call.queue.store().jobs_since(std::numeric_limits<Timestamp>::max()), "");
        }
    };
    Cancellation recorded(call.queue, flags, *filter, signal, true);
    const Result<> done = change_queue(call.queue, [&] {
        act(recorded);
        return Result<>();
    });
    if (done) {
        return recorded.conclude(call);
    }
    // A running job may be what fills the disk. Its supervisor records the end once there is room.
    Cancellation unrecorded(call.queue, flags, *filter, signal, false);
    if (!call.queue.store().read([&] { act(unrecorded); })) {
        return cancel_without_database(call.queue.folder(), call.words, done.error());
    }
    const int status = unrecorded.conclude(call);
    return unrecorded.left_a_job() ? fail("{}; only running jobs were cancelled", done.error().message)
                                   : Result<int>(status);
}

}  // namespace

Result<int> run_scancel(const QueueCall& call) {
    return with_flags(call, scancel_flags, cancel_jobs);
}

Result<int> cancel_without_database(const QueueFolder& folder, const std::vector<std::string>& words,
                                    const Error& cause) {
    std::vector<std::string> lifelines;
    for (const std::string& word : std::span(words).subspan(1)) {
        lifelines.push_back(folder.find_supervisor_lifeline(parse_integer<JobId>(word).value_or(0)));
    }
    if (lifelines.empty() || !std::ranges::all_of(lifelines, is_held)) {
        return fail("{}; without it, scancel takes only the ids of running jobs", cause.message);
    }
    for (const std::string& lifeline : lifelines) {
        send_note(lifeline, {Note::Kind::cancel});
    }
    return 0;
}

}  // namespace gresly
