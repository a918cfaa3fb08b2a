#include "gresly/base/text.hpp"
#include "gresly/queue/commands/srun_step.hpp"
#include "gresly/queue/commands/submit.hpp"
#include "gresly/queue/process/identity.hpp"
#include "gresly/queue/process/lifeline.hpp"
#include "gresly/queue/request/stored.hpp"
#include "gresly/queue/request/values.hpp"
#include "gresly/queue/run/environment.hpp"
#include "gresly/queue/schedule/conditions.hpp"
#include "gresly/read/options/request.hpp"

#include "gresly/queue/commands/attached.hpp"
#include "gresly/queue/process/family.hpp"
#include <tuple>
#include <unistd.h>

namespace gresly {
namespace {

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
    const Environment environment = callers_environment();
    const Request request = read_request(SlurmCommand::srun, arguments_of(call), environment);
    if (auto answer = answer_inquiry(call, request)) {
        return *answer;
    }
    if (value_of(request, Option::mpi) == "list") {
        return print_output("MPI plugin types are...\n\tnone\n\tpmix\n");
    }
    if (request.operands.empty() && !request.fault) {
        return fail("No command given to execute.");
    }
    // A script that unsets SLURM_JOB_ID asks for a job of its own, as under Slurm.
    if (!request.has(Option::jobid)) {
        return run_attached(call, request, environment,
                            request.operands.empty() ? "" : std::string(base_name(request.operands.front().text)),
                            [&](const GrantedJob& granted) {
                                return run_step(call, granted.site, granted.record, granted.job, request,
                                                granted.environment);
                            });
    }
    return call.queue.site().and_then(
        [&](const Site* site) { return run_in_job(call, *site, value_of(request, Option::jobid), environment); });
}

}  // namespace gresly
