#include "gresly/base/limits.hpp"
#include "gresly/catalogue/symptoms.hpp"
#include "gresly/diagnose/hypotheses/hypothesis.hpp"
#include "gresly/diagnose/rules/requests/gres_text.hpp"
#include "gresly/read/options/request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gresly {

namespace {

/// Source that is pasted without a name is taken for the file that Python runs.
std::string unshown_program(const Context& context) {
    return context.evidence.kinds_seen.contains(DocumentKind::program) ? "python 'the program.py'" : "./'the program'";
}

/// The job with one more line at the end of its script.
Submission with_command(const Context& context, Submission job, std::string_view command) {
    SourceSet& sources = *context.evidence.inputs.sources;
    const std::string line = fmt::format("\n{}\n", command);
    if (job.script == SourceId::none) {
        job.script = stand_in_text(context, job.at, line);
        job.is_session = job.request.has(Option::pty);
        return job;
    }
    const Span shown = sources.whole(job.script);
    Derivation script(sources, job.script);
    script.copy(shown);
    script.replace(shown.after(), line);
    job.script = sources.add(std::move(script).finish());
    return job;
}

bool shows_a_program(const Context& context, const Submission& job) {
    if (job.request.command == SlurmCommand::srun && !job.request.has(Option::pty)) {
        return true;
    }
    const ScriptOutcome script =
        JobSimulator(context.evidence, context.registration, context.release).run_on_assumed_nodes(job).script;
    return !script.processes.empty() ||
           std::ranges::any_of(script.steps, [](const StepOutcome& step) { return !step.request.has(Option::pty); });
}

/// An excerpt may end before its program, and a front end or a record shows none.
void guess_at_unshown_program(const Context& context, const Symptom& symptom, Submission job, Hypotheses& guesses) {
    if (symptom.kind == SymptomKind::no_gpu_visible || symptom.kind == SymptomKind::no_driver) {
        // These list all of the job's options, if they are not computed.
        job.partial =
            job.partial && job.form != SubmissionForm::job_record && (!job.is_from_front_end() || job.computes_options);
    }
    guesses.push_back({.assumption = "the program, which is not shown, is started by the script itself",
                       .job = with_command(context, job, unshown_program(context))});
    const auto counts_tasks = [&](Option option) { return job.request.has(option); };
    const bool binds = job.request.has(Option::gpus_per_task) || job.request.has(Option::gpu_bind) ||
                       job.request.has(Option::tres_bind) || job.request.has(Option::ntasks_per_gpu);
    if (job.partial && binds &&
        std::ranges::none_of(std::array{Option::ntasks, Option::ntasks_per_node, Option::ntasks_per_gpu},
                             counts_tasks)) {
        job.request.set(make_option("ntasks", "2", job.at));
    }
    if (job.partial && binds && !job.request.has(Option::nodes) && !job.request.has(Option::ntasks)) {
        job.request.set(make_option("nodes", "1", job.at));
    }
    if (job.partial && binds && gpu_setting_of(job.request) == nullptr) {
        job.request.set(make_option("gpus-per-node", "2", job.at));
    }
    if (binds || symptom.kind == SymptomKind::step_waits) {
        guesses.push_back({.assumption = "the program, which is not shown, is started by srun",
                           .job = with_command(context, job, "srun " + unshown_program(context))});
    }
}

/// A count that a variable gives. Two is the least at which tasks can get in each other's way.
void guess_at_variables(Submission job, Hypotheses& guesses) {
    for (GivenOption& setting : job.request.settings) {
        if (!setting.value.known && (setting.option == Option::ntasks || setting.option == Option::ntasks_per_node)) {
            setting.value = {"2", setting.value.at};
            job.request.unknown_options.reset();
            guesses.push_back({.assumption = fmt::format("--{} is more than 1", setting.name), .job = job});
        }
    }
}

/// How many GPUs every GPU node has, as the cluster shows or a sentence tells.
std::optional<Located<int>> gpus_of_each_node(const Context& context) {
    std::set<std::int64_t> counts;
    Span at;
    for (const SameNodes& nodes : context.cluster.nodes) {
        if (const NodeLine* const line = nodes.setup.definition; line != nullptr && line->count_of("gpu") > 0) {
            counts.insert(line->count_of("gpu"));
            at = line->gres->at;
        }
    }
    if (counts.empty()) {
        return context.evidence.statements.gpus_per_node;
    }
    return counts.size() == 1 ? std::optional(Located<int>{
                                    static_cast<int>(std::min<std::int64_t>(*counts.begin(), limits::index)), at})
                              : std::nullopt;
}

/// Where a job printed MIG instances, or a listing shows only those.
Span where_gpus_are_split(const Context& context) {
    const std::optional<Machine>& machine = context.cluster.hardware.unnamed;
    const auto is_split = [](const Gpu& gpu) { return gpu.mig && gpu.mig->size() > 1; };
    const bool is_listed =
        machine && !machine->gpus.or_empty().empty() && std::ranges::all_of(machine->gpus.value(), is_split);
    const Span printed = context.evidence.system.mig_instances_in_job;
    return printed.has_source() || !is_listed ? printed : machine->gpus.value().front().at;
}

void split_assumed_gpus(Cluster& cluster, GresSupport& /*submit_host*/) {
    for (NodeKind& kind : cluster.kinds) {
        for (std::size_t index = 0; kind.gpus.is_assumed() && index < kind.gpus.value().size(); ++index) {
            kind.gpus.value()[index].unique_id = fmt::format("MIG-{}", index);
        }
    }
}

}  // namespace

void guess_at_program(const Context& context, const Symptom& symptom, Hypotheses& guesses) {
    if (phase_of(symptom) != Phase::program && symptom.kind != SymptomKind::step_waits) {
        return;
    }
    std::vector<Submission> tries = tries_behind(context, symptom);
    const std::vector<GivenOption>& told = context.evidence.statements.options;
    if (context.evidence.jobs.empty() && !told.empty()) {
        tries.push_back({.at = told.front().at, .partial = true, .pasted = true, .number = -1});
    }
    const Span split = where_gpus_are_split(context);
    for (Submission& job : tries) {
        for (const GivenOption& option : told) {
            if (job.partial && !job.request.has(option.option)) {
                job.request.set(option);
            }
        }
        guess_at_variables(job, guesses);
        const bool shows_program = shows_a_program(context, job);
        if (split.has_source()) {
            guesses.push_back({.assumption = "the job's GPUs are MIG instances like those shown",
                               .job = shows_program ? job : with_command(context, job, unshown_program(context)),
                               .cluster = split_assumed_gpus,
                               .sign = {split, "MIG instances"}});
        } else if (!shows_program) {
            guess_at_unshown_program(context, symptom, job, guesses);
        }
        // An invalid ordinal shows that a job which asks for no GPU sees some all the same: those of its whole node.
        if (const auto gpus = symptom.kind == SymptomKind::invalid_ordinal && gpu_setting_of(job.request) == nullptr
                                  ? gpus_of_each_node(context)
                                  : std::nullopt) {
            job.request.set(make_option("gpus-per-node", std::to_string(gpus->value), gpus->at));
            guesses.push_back(
                {.assumption = "the job, which asks for no GPU, sees all those of its nodes", .job = job});
        }
    }
}

}  // namespace gresly
