#include "gresly/cli/commands.hpp"
#include "gresly/cli/console.hpp"
#include "gresly/cli/evidence.hpp"
#include "gresly/cli/planning.hpp"
#include "gresly/cli/submission.hpp"

#include "gresly/report/findings_text.hpp"
#include "gresly/report/plan.hpp"
#include <algorithm>

namespace gresly {

Result<int> run_plan(const PlanArguments& arguments) {
    // Someone waits to submit, so a controller that is down gets less time than `check` gives it.
    auto gathered = load_inputs(arguments.evidence, {.interest = arguments.now ? Interest::load : Interest::jobs,
                                                     .fleet = {.timeout_seconds = arguments.now ? 20 : 5},
                                                     .user = arguments.user});
    if (!gathered) {
        return pass_on(gathered);
    }
    Inputs& inputs = gathered->inputs;
    // Files may describe another cluster than the one that this job runs on.
    const bool is_saved = !arguments.evidence.paths.empty();
    const std::vector<std::string> command = is_saved ? arguments.command : within_current_job(arguments.command);
    const bool is_step = command != arguments.command;
    if (const auto added = add_submission(inputs, command); !added) {
        return pass_on(added);
    }
    inputs.documents.back().host = gathered->here.name;
    const auto job = PlannedJob::of(std::move(inputs),
                                    {arguments.evidence.release, arguments.now && !is_step, arguments.user, is_saved});
    if (!job) {
        return pass_on(job);
    }
    Diagnosis& diagnosis = (*job)->diagnosis;
    if (is_step) {
        diagnosis.assumptions.emplace_back(
            "the step is one of the job that this shell is in, which is drawn as if its nodes were otherwise idle");
    }
    const Plan plan = (*job)->plan();
    const int status = plan.fails() ? exit_fault_found : exit_clean;
    if (arguments.quiet) {
        std::erase_if(diagnosis.findings, [](const Finding& finding) { return !is_problem(finding); });
        return print_result(findings_as_text(diagnosis.findings, plan.sources, output_style()), status);
    }
    return print_result(arguments.format == Format::json ? plan_as_json(plan) : plan_as_text(plan, output_style()),
                        status);
}

}  // namespace gresly
