#include "gresly/queue/run/tasks.hpp"

#include "gresly/queue/process/signals.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace gresly {
namespace {

class TaskWatch {
public:
    TaskWatch(TaskSet& set, const Lifeline& lifeline, const std::string& supervisor)
        : set_(set), lifeline_(lifeline), supervisor_(supervisor), supervisor_watch_(watch_lifeline(supervisor)),
          family_{.mark = set.tasks.front().mark, .has_all_marked = false, .has_descendants = true} {
        outcomes_.endings.resize(set.tasks.size());
    }

    Result<TaskOutcomes> run() && {
        using namespace std::chrono_literals;
        adopt_orphans(true);
        const Result<> started = start_all();
        while (started && !ranks_.empty()) {
            std::vector<int> descriptors = set_.labels.descriptors();
            descriptors.insert(descriptors.end(),
                               {signals_.descriptor(), lifeline_.descriptor(), supervisor_watch_.get()});
            await_any(descriptors, set_.termination.has_begun() ? 100ms : 1000ms);
            attend();
        }
        reap();
        while (has_children() && !family_.end(1min)) {
        }
        reap();
        adopt_orphans(false);
        set_.labels.pump(true);
        // Whatever came since is too late, and must not end this process before it has made its record.
        std::ignore = signals_.take();
        if (!started) {
            return pass_on(started);
        }
        return std::move(outcomes_);
    }

private:
    Result<> start_all() {
        if (!supervisor_watch_) {
            return fail("the job ended before its tasks could start");
        }
        for (std::size_t rank = 0; rank < set_.tasks.size(); ++rank) {
            const auto id = start_process(set_.tasks[rank]);
            if (!id) {
                return pass_on(id);
            }
            ranks_[*id] = rank;
        }
        set_.labels.close_writing_ends();
        set_.input.start();
        return {};
    }

    void attend() {
        set_.labels.pump(false);
        const std::vector<CaughtSignal> signals = signals_.take();
        // A supervisor sends its note before its SIGTERM, so that the tasks do not get that twice.
        for (const Note note : lifeline_.take_notes()) {
            obey(note);
        }
        for (const CaughtSignal caught : signals) {
            pass_on_signal(caught);
        }
        reap();
        if (!is_held(supervisor_)) {
            supervisor_watch_.close();
            outcomes_.cause = JobState::node_fail;
            family_.signal({SIGKILL});
        } else if (set_.termination.is_overdue()) {
            family_.signal({SIGKILL});
        } else if (set_.deadline && current_time() >= *set_.deadline && !ranks_.empty()) {
            terminate(JobState::timeout);
        }
    }

    void obey(Note note) {
        if (note.kind == Note::Kind::job_ends) {
            outcomes_.cause = outcomes_.cause.value_or(JobState::cancelled);
            set_.termination.begin();
        } else if (note.kind == Note::Kind::signal) {
            outcomes_.cause = note.signal == SIGKILL ? JobState::cancelled : outcomes_.cause;
            family_.signal({note.signal});
        }
    }

    void pass_on_signal(CaughtSignal caught) {
        if (caught.number == SIGUSR1 || caught.number == SIGUSR2) {
            family_.signal({caught.number});
        } else if (caught.number == SIGINT && caught.is_typed && set_.tasks.front().uses_terminal) {
            // The tasks have it too, and may be a shell that goes on. A second within a second ends them.
            const auto now = std::chrono::steady_clock::now();
            if (now - std::exchange(last_interrupt_, now) < std::chrono::seconds(1)) {
                terminate(JobState::cancelled);
            }
        } else if (caught.number != SIGCHLD && caught.number != SIGPIPE) {
            terminate(JobState::cancelled);
        }
    }

    void reap() {
        for (const EndedChild& child : reap_children()) {
            const auto task = ranks_.extract(child.id);
            if (!task) {
                continue;
            }
            outcomes_.endings[task.mapped()] = child.ending;
            if ((set_.ends_on_bad_exit && !child.ending.is_success()) ||
                (set_.mpi && set_.mpi->has_left_early(static_cast<int>(task.mapped())))) {
                terminate(JobState::failed);
            }
            if (const auto seconds = std::exchange(set_.seconds_after_first, std::nullopt)) {
                const Timestamp limit = current_time() + *seconds + 1;
                set_.deadline = std::min(set_.deadline.value_or(limit), limit);
            }
        }
    }

    void terminate(JobState cause) {
        outcomes_.cause = outcomes_.cause.value_or(cause);
        set_.termination.begin(family_);
    }

    TaskSet& set_;
    const Lifeline& lifeline_;
    const std::string& supervisor_;
    Descriptor supervisor_watch_;
    Family family_;
    SignalCatcher signals_{SIGCHLD, SIGTERM, SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE};
    /// Of the tasks that still run.
    std::map<pid_t, std::size_t> ranks_;
    std::chrono::steady_clock::time_point last_interrupt_;
    TaskOutcomes outcomes_;
};

}  // namespace

Result<TaskOutcomes> run_tasks(TaskSet& set, const Lifeline& lifeline, const std::string& supervisor) {
    return TaskWatch(set, lifeline, supervisor).run();
}

}  // namespace gresly
