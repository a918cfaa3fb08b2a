#include "gresly/queue/commands/srun_step.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/engine/job/step.hpp"
#include "gresly/queue/commands/submit.hpp"
#include "gresly/queue/request/values.hpp"
#include "gresly/queue/run/step.hpp"

#include "gresly/queue/store/spare.hpp"
#include <algorithm>
#include <iterator>
#include <thread>

namespace gresly {
namespace {

class StepRun {
public:
    StepRun(const QueueCall& call, const Site& site, JobRecord record, const Job& job, const Request& request)
        : call_(call), store_(call.queue.store()), site_(site), record_(std::move(record)), job_(job),
          request_(request) {}

    Result<int> run(const Environment& environment) {
        if (auto claimed = claim_when_free(); !claimed) {
            return pass_on(claimed);
        }
        if (step_.refusal) {
            print_refusal(call_, *step_.refusal, request_, site_, as_batch_command());
            return 1;
        }
        const StepPlan plan{site_, record_, request_, step_, entry_.number};
        const QueueFolder& folder = call_.queue.folder();
        const std::string mode(record_.submission->option("open-mode").value_or(""));
        StreamFiles files(
            (request_.has(Option::open_mode) ? value_of(request_, Option::open_mode) : mode).starts_with('a'),
            site_.release);
        auto tasks = prepare_tasks(plan, folder, environment, files);
        const auto outcomes =
            tasks ? run_tasks(*tasks, *lifeline_, folder.supervisor_lifeline(record_)) : pass_on(tasks);
        record(outcomes.value_or(TaskOutcomes{{{.code = 1}}}));
        return outcomes.map([&](const TaskOutcomes& ended) { return report(plan, ended); });
    }

private:
    /// A job that has lost its supervisor is RUNNING only until the next command gives its GPUs out again.
    [[nodiscard]] bool is_supervised() const { return is_held(call_.queue.folder().supervisor_lifeline(record_)); }

    /// What the job's other steps hold. One whose srun was killed is over.
    InUse look_at_other_steps(std::vector<std::string>& lifelines) {
        InUse in_use;
        for (StepRecord& other : all_running_steps(store_, record_)) {
            if (std::string lifeline = call_.queue.folder().step_lifeline(record_, other.number); !is_held(lifeline)) {
                other.state = JobState::cancelled;
                other.ended = current_time();
                if (!spare_) {
                    store_.save(other);
                }
            } else if (!other.overlaps) {
                std::ranges::move(site_.numbered(other.grants), std::back_inserter(in_use));
                lifelines.push_back(std::move(lifeline));
            }
        }
        return in_use;
    }

    Result<> try_to_claim(std::vector<std::string>& rivals) {
        const auto current = store_.job(record_.id);
        if (!current || current->state != JobState::running || current->mark != record_.mark || !is_supervised()) {
            return fail("Unable to create step for job {}: Job/step already completing or completed", record_.id);
        }
        step_ = bind_step(request_, job_, site_.cluster, site_.release, look_at_other_steps(rivals));
        if (step_.refusal) {
            return {};
        }
        const GivenOption* const name = request_.find(Option::job_name);
        const std::vector<StepRecord> spare_steps = spare_steps_of(record_);
        entry_ = {
            .job = record_.id,
            .number =
                std::max(store_.next_step_number(record_.id), spare_steps.empty() ? 0 : spare_steps.back().number + 1),
            .name = name != nullptr && name->origin == Origin::command_line
                        ? name->value.text
                        : std::string(base_name(request_.operands.front().text)),
            .overlaps = request_.has(Option::overlap),
            .started = current_time(),
            .grants = site_.named(step_.nodes),
        };
        if (!spare_) {
            store_.save(entry_);
        } else if (Result<> saved = save_to_spare(); !saved) {
            return saved;
        }
        return Lifeline::create(call_.queue.folder().step_lifeline(record_, entry_.number)).map([&](Lifeline made) {
            lifeline_ = std::move(made);
        });
    }

    Result<> save_to_spare() {
        return spare_->write([&] {
            spare_->save(entry_);
            return Result<>();
        });
    }

    /// A write that changes nothing needs no room, and still keeps other steps out.
    Result<> claim(std::vector<std::string>& rivals) {
        bool is_allowed = true;
        const auto attempt = [&] {
            rivals.clear();
            Result<> claimed = try_to_claim(rivals);
            is_allowed = claimed.has_value();
            return claimed;
        };
        Result<> claimed = store_.write(attempt);
        if (claimed || !is_allowed || spare_ || store_.is_gone()) {
            return claimed;
        }
        return open_spare_store(record_).and_then([&](Store spare) {
            spare_ = std::move(spare);
            return store_.write(attempt);
        });
    }

    Result<> claim_when_free() {
        const std::optional<Timestamp> patience = patience_of(request_);
        for (bool is_first_try = true;; is_first_try = false) {
            std::vector<std::string> rivals;
            Result<> tried = claim(rivals);
            if (!tried || !step_.refusal || step_.refusal->reason != RefusalReason::step_waits || rivals.empty()) {
                return tried;
            }
            if (patience && current_time() >= *patience) {
                return fail("Unable to create step for job {}: Requested nodes are busy", record_.id);
            }
            if (is_first_try && !request_.has(Option::quiet)) {
                call_.say(fmt::format("Job {} step creation temporarily disabled, retrying (Requested nodes are busy)",
                                      record_.id));
            }
            await_release(rivals);
        }
    }

    /// A command that makes the same job and step, since explanations are of whole jobs.
    [[nodiscard]] std::vector<std::string> as_batch_command() const {
        std::vector<std::string> command{"sbatch"};
        std::ranges::transform(job_.request.settings, std::back_inserter(command), &GivenOption::spelling);
        std::vector<std::string> quoted;
        std::ranges::transform(call_.words, std::back_inserter(quoted), shell_quoted);
        command.push_back("--wrap=" + join(quoted, " "));
        return record_.command() == SlurmCommand::srun ? call_.words : command;
    }

    void record(const TaskOutcomes& outcomes) {
        entry_.ending = combined(outcomes.endings);
        entry_.ended = current_time();
        entry_.state = entry_.ending.is_success() ? JobState::completed : JobState::failed;
        if (outcomes.cause && outcomes.cause != JobState::failed) {
            entry_.state = outcomes.cause == JobState::timeout ? JobState::timeout : JobState::cancelled;
        }
        if (!spare_ && save_entry()) {
            return;
        }
        const Result<> written = open_spare_store(record_).and_then([&](Store spare) {
            spare_ = std::move(spare);
            return save_to_spare();
        });
        if (written) {
            return;
        }
        // With no room anywhere, only this process knows the outcome.
        call_.say("warning: " + written.error().message);
        while (!store_.is_gone() && !save_entry()) {
            std::this_thread::sleep_for(std::chrono::seconds(1));
        }
    }

    Result<> save_entry() {
        return store_.write([&] {
            if (const auto current = store_.job(record_.id);
                current && current->started && current->mark == record_.mark) {
                store_.save(entry_);
            }
            return Result<>();
        });
    }

    [[nodiscard]] int report(const StepPlan& plan, const TaskOutcomes& outcomes) const {
        if (outcomes.cause) {
            const std::string subject = fmt::format("STEP {}.{}", record_.id, entry_.number);
            print_error_text(ending_notice(subject, entry_.grants.front().node, *outcomes.cause));
        }
        for (const std::string& failure : describe_failures(plan, outcomes.endings)) {
            call_.say("error: " + failure);
        }
        return entry_.ending.shell_status();
    }

    const QueueCall& call_;
    Store& store_;
    const Site& site_;
    JobRecord record_;
    const Job& job_;
    const Request& request_;
    Step step_;
    StepRecord entry_;
    std::optional<Lifeline> lifeline_;
    /// Set once the queue's own database has refused a write.
    std::optional<Store> spare_;
};

}  // namespace

Result<int> run_step(const QueueCall& call, const Site& site, const JobRecord& record, const Job& job,
                     const Request& request, const Environment& environment) {
    return StepRun(call, site, record, job, request).run(environment);
}

std::optional<Timestamp> patience_of(const Request& request) {
    if (!request.has(Option::immediate)) {
        return std::nullopt;
    }
    return current_time() + parse_integer(value_of(request, Option::immediate)).value_or(0);
}

}  // namespace gresly
