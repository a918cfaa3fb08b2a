#include "gresly/base/text.hpp"
#include "gresly/queue/commands/srun_step.hpp"
#include "gresly/queue/commands/submit.hpp"
#include "gresly/queue/process/identity.hpp"
#include "gresly/queue/process/lifeline.hpp"
#include "gresly/queue/request/stored.hpp"
#include "gresly/queue/request/values.hpp"
#include "gresly/queue/run/environment.hpp"
#include "gresly/queue/schedule/change.hpp"
#include "gresly/queue/schedule/conditions.hpp"
#include "gresly/read/options/request.hpp"

#include "gresly/queue/process/family.hpp"
#include <tuple>
#include <unistd.h>

namespace gresly {
namespace {

/// Gives the job once its supervisor is there.
Result<JobRecord> await_allocation(const QueueCall& call, const Request& request, JobId id, const Lifeline& lifeline) {
    const std::optional<Timestamp> patience = patience_of(request);
    JobRecord job;
    bool has_waited = false;
    const Result<> waited = await_queue(
        call.queue,
        [&] {
            std::ignore = lifeline.take_notes();
            job = call.queue.store().job(id).value_or(job);
            if (job.state != JobState::pending) {
                return job.launched || job.ended;
            }
            if (patience && current_time() >= *patience) {
                return true;
            }
            if (!std::exchange(has_waited, true) && !request.has(Option::quiet)) {
                call.say(fmt::format("job {} queued and waiting for resources", id));
            }
            return false;
        },
        lifeline.descriptor());
    if (!waited) {
        return pass_on(waited);
    }
    if (job.state != JobState::running) {
        return job.state == JobState::pending ? fail("Unable to allocate resources: Requested nodes are busy")
                                              : fail("Job allocation {} has been revoked", id);
    }
    if (has_waited && !request.has(Option::quiet)) {
        call.say(fmt::format("job {} has been allocated resources", id));
    }
    return job;
}

Result<int> run_first_step(const QueueCall& call, const JobRecord& record, const Request& request,
                           const Environment& own) {
    return call.queue.site().and_then([&](const Site* site) {
        return restore_job(record, *site).and_then([&](const Job& job) {
            return run_step(call, *site, record, job, request,
                            environment_in_job(record, job, *site, call.queue.folder(), own));
        });
    });
}

Result<int> run_as_new_job(const QueueCall& call, const Request& request, const Environment& own) {
    const auto vetted = vet(call, request, std::nullopt);
    if (!vetted || vetted->exit_status) {
        return vetted.map([](const Vetted& done) { return *done.exit_status; });
    }
    Queue& queue = call.queue;
    NewJob wanted{request,
                  vetted->admission,
                  std::string(base_name(request.operands.front().text)),
                  {request.operands.front().text},
                  {.environment = items_of(exported(own, "NONE"))}};
    JobId id = 0;
    std::optional<Lifeline> lifeline;
    const Result<> queued = link_commands(queue.folder()).and_then([&] {
        return change_queue(queue, [&] {
            return enqueue(queue, **queue.site(), wanted)
                .and_then([&](JobId given) { return Lifeline::create(queue.folder().client_lifeline(id = given)); })
                .map([&](Lifeline made) { lifeline = std::move(made); });
        });
    });
    if (!queued) {
        return pass_on(queued);
    }
    Result<int> status = await_allocation(call, request, id, *lifeline).and_then([&](const JobRecord& record) {
        return run_first_step(call, record, request, own);
    });
    // Letting go ends the job. The next command should find its GPUs free.
    lifeline.reset();
    std::ignore = await_queue(queue, [&] { return !queue.store().has_unfinished_job(id); });
    return status;
}

Result<int> run_in_job(const QueueCall& call, const Site& site, const std::string& name, Environment environment) {
    Store& store = call.queue.store();
    std::optional<JobRecord> record;
    if (const auto parsed = parse_job_name(name)) {
        if (auto read = store.read([&] { record = job_named(store, *parsed); }); !read) {
            return pass_on(read);
        }
    }
    // A job of a queue that has been deleted may have the id of one in this queue.
    const Mark own = mark_of(::getpid());
    const bool is_namesake = record && value_in(environment, job_variable) == name && own != 0 && own != record->mark;
    if (!record || !record->is_active() || is_namesake) {
        return fail("Unable to confirm allocation for job {}: Invalid job id specified", name);
    }
    return restore_job(*record, site).and_then([&](const Job& job) {
        if (value_in(environment, job_variable) != name) {
            environment = environment_in_job(*record, job, site, call.queue.folder(), std::move(environment));
        }
        const Request request = read_request(SlurmCommand::srun, arguments_of(call), environment);
        if (request.has(Option::test_only)) {
            return Result<int>(fail("the local queue does not support --test-only inside a job"));
        }
        return (request.fault ? Result<>() : check_options(call, request, site)).and_then([&] {
            return run_step(call, site, *record, job, request, environment);
        });
    });
}

}  // namespace

Result<int> run_srun(const QueueCall& call) {
    Environment environment = own_environment();
    if (!environment.contains(job_variable) && environment.contains("SLURM_JOB_ID")) {
        // This is a job of a real Slurm, whose options are not a local job's.
        std::erase_if(environment, [](const auto& variable) { return variable.first.starts_with("SLURM_"); });
    }
    const Request request = read_request(SlurmCommand::srun, arguments_of(call), environment);
    if (auto answer = answer_inquiry(call, request)) {
        return *answer;
    }
    if (request.operands.empty() && !request.fault) {
        return fail("No command given to execute.");
    }
    // A script that unsets SLURM_JOB_ID asks for a job of its own, as under Slurm.
    if (!request.has(Option::jobid)) {
        return run_as_new_job(call, request, environment);
    }
    return call.queue.site().and_then(
        [&](const Site* site) { return run_in_job(call, *site, value_of(request, Option::jobid), environment); });
}

}  // namespace gresly
