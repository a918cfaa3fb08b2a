#include "gresly/base/text.hpp"
#include "gresly/queue/commands/attached.hpp"
#include "gresly/queue/process/identity.hpp"
#include "gresly/queue/run/pretended_nodes.hpp"
#include "gresly/queue/run/tasks.hpp"
#include "gresly/queue/schedule/lifecycle.hpp"
#include "gresly/read/options/request.hpp"

#include "gresly/queue/request/values.hpp"
#include "gresly/queue/run/environment.hpp"
#include <unistd.h>

namespace gresly {
namespace {

/// The job's own supervisor would take it for cancelled.
Result<> record_exit(Store& store, JobId id, const Ending& ending) {
    return store.write([&] {
        if (auto job = store.job(id); job && job->state == JobState::running) {
            job->ending = ending;
            begin_ending(store, *job, ending.is_success() ? JobState::completed : JobState::failed);
        }
        return Result<>();
    });
}

Result<int> run_in_allocation(const QueueCall& call, const Request& request, GrantedJob granted) {
    const auto tell = [&](const std::string& news) {
        if (!request.has(Option::quiet)) {
            call.say(news);
        }
    };
    const JobRecord& record = granted.record;
    const auto nodes = PretendedNodes::of(granted.site, call.queue.folder());
    if (!nodes) {
        return pass_on(nodes);
    }
    tell(fmt::format("Granted job allocation {}", record.id));
    tell(fmt::format("Nodes {} are ready for job", node_list_of(record.grants)));
    TaskSet set{.termination = Termination(granted.environment)};
    ProcessStart& start = set.tasks.emplace_back(ProcessStart{.environment = std::move(granted.environment),
                                                              .directory = value_of(request, Option::chdir),
                                                              .mark = record.mark,
                                                              .uses_terminal = ::isatty(STDIN_FILENO) == 1});
    std::ranges::transform(request.operands, std::back_inserter(start.command), &Argument::text);
    if (start.command.empty()) {
        const std::string shell = value_in(start.environment, "SHELL");
        start.command = {shell.empty() ? current_user().shell : shell};
    }
    // As on a login node, only steps have the GPUs.
    start.environment.erase("CUDA_VISIBLE_DEVICES");
    start.environment.erase("ROCR_VISIBLE_DEVICES");
    guard_devices(start.environment, granted.site);
    nodes->place(start, "");
    return run_tasks(set, granted.lifeline, call.queue.folder().supervisor_lifeline(record))
        .and_then([&](const TaskOutcomes& outcomes) {
            tell(fmt::format("Relinquishing job allocation {}", record.id));
            const Ending& ending = outcomes.endings.front();
            return (outcomes.cause ? Result<>() : record_exit(call.queue.store(), record.id, ending)).map([&] {
                return ending.shell_status();
            });
        });
}

}  // namespace

Result<int> run_salloc(const QueueCall& call) {
    const Environment environment = callers_environment();
    const Request request = read_request(SlurmCommand::salloc, arguments_of(call), environment);
    if (auto answer = answer_inquiry(call, request)) {
        return *answer;
    }
    return run_attached(call, request, environment, "interactive",
                        [&](GrantedJob granted) { return run_in_allocation(call, request, std::move(granted)); });
}

}  // namespace gresly
