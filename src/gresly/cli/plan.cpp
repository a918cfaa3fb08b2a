#include "gresly/report/plan.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/process.hpp"
#include "gresly/base/redaction.hpp"
#include "gresly/cli/commands.hpp"
#include "gresly/cli/console.hpp"
#include "gresly/cli/evidence.hpp"
#include "gresly/cli/submission.hpp"
#include "gresly/engine/job/admit.hpp"
#include "gresly/evidence/release.hpp"
#include "gresly/report/findings_text.hpp"

namespace gresly {
namespace {

std::int64_t ranks_asked(const Request& request, Release release) {
    const ResourceRequest resources = resource_request_of(request, release);
    return std::max<std::int64_t>(resources.tasks,
                                  std::int64_t{resources.min_nodes} * std::max(resources.tasks_per_node, 1));
}

}  // namespace

Result<int> run_plan(const PlanArguments& arguments) {
    // Someone waits to submit, so a controller that is down gets less time than `check` gives it.
    auto gathered = load_inputs(arguments.evidence, {.interest = arguments.now ? Interest::load : Interest::jobs,
                                                     .fleet = {.timeout_seconds = arguments.now ? 20 : 5},
                                                     .user = arguments.user});
    if (!gathered) {
        return pass_on(gathered);
    }
    Inputs& inputs = gathered->inputs;

    if (const auto added = add_submission(inputs, arguments.command); !added) {
        return pass_on(added);
    }
    inputs.documents.back().host = gathered->here.name;
    hide_secrets(*inputs.sources);
    inputs.user = arguments.user.empty() ? own_user_name() : arguments.user;
    Evidence read = gather_evidence(inputs);
    // Saved evidence may be read by someone who is no user of that cluster.
    const auto& associations = read.cluster->slurm.accounts->associations;
    if (arguments.user.empty() && !arguments.evidence.paths.empty() && !read.jobs.empty() &&
        (inputs.user == "root" || std::ranges::count(associations, inputs.user, &Association::user) == 0)) {
        read.inputs.user.clear();
        read.jobs.front().request.user.clear();
    }
    const auto evidence = std::make_shared<const Evidence>(std::move(read));
    const std::optional<Release> stated = evidence->release_or(arguments.evidence.release);
    if (evidence->jobs.empty()) {
        return fail("that command submits no new job, so there is nothing to plan");
    }
    const Release release = stated.value_or(newest_of(evidence->cluster->config.releases));
    if (ranks_asked(evidence->jobs.front().request, release) > limits::ranks) {
        return fail("the job has more than {} ranks, which is the most that gresly plans", limits::ranks);
    }

    const JobSimulator simulator(*evidence, simulate_cluster(*evidence->cluster, release), release);
    const JobOutcome outcome = simulator.run(evidence->jobs.front(), arguments.now ? Moment::now : Moment::idle);
    Diagnosis diagnosis = diagnose(inputs, {.release = stated,
                                            .jobs_only = true,
                                            .asks_now = arguments.now,
                                            .evidence = evidence,
                                            .simulator = &simulator});
    if (const Result<> readable = refuse_deep_script(diagnosis, *inputs.sources); !readable) {
        return pass_on(readable);
    }
    if (!stated) {
        diagnosis.assumptions.push_back(fmt::format("Slurm is {} (name another release with --slurm)", release.name()));
    }
    const Plan plan{outcome, diagnosis, release, *inputs.sources};
    const int status = plan.fails() ? exit_fault_found : exit_clean;
    if (arguments.quiet) {
        std::erase_if(diagnosis.findings, [](const Finding& finding) { return !is_problem(finding); });
        return print_result(findings_as_text(diagnosis.findings, *inputs.sources, output_style()), status);
    }
    return print_result(arguments.format == Format::json ? plan_as_json(plan) : plan_as_text(plan, output_style()),
                        status);
}

}  // namespace gresly
