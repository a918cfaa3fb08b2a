#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/programs/programs.hpp"
#include "gresly/diagnose/rules/requests/gres_text.hpp"
#include "gresly/diagnose/rules/requests/refusals.hpp"
#include "gresly/diagnose/rules/requests/rules.hpp"
#include "gresly/evidence/mentioned_options.hpp"
#include "gresly/evidence/submissions.hpp"
#include "gresly/read/options/request.hpp"

#include <fmt/core.h>

#include <set>

namespace gresly {
namespace {

bool predicts_symptom(const Finding& finding, SymptomKind kind) {
    return is_problem(finding) && std::ranges::count(finding.predicts, kind) > 0;
}

std::optional<Finding> cause_by_comparison(std::span<const Submission> jobs, const Symptom& symptom,
                                           const SourceSet& sources) {
    const auto printed_it = [&](Span output) { return output.contains(symptom.at); };
    const auto refused =
        std::ranges::find_if(jobs, [&](const Submission& job) { return std::ranges::any_of(job.output, printed_it); });
    for (const Submission& other : refused == jobs.end() ? jobs.first(0) : jobs) {
        if (auto finding = other.result == SubmitResult::accepted
                               ? refusal_shown_by_twin(*refused, other, symptom, sources)
                               : std::nullopt) {
            return finding;
        }
    }
    return std::nullopt;
}

/// How many GPUs every GPU node has, as the cluster shows or a sentence tells.
std::optional<Located<int>> gpus_of_each_node(const ExaminedJob& job) {
    std::set<int> counts;
    Span at;
    for (const NodeKind& kind : job.cluster().kinds) {
        if (kind.gpus.is_known() && !kind.gpus.value().empty()) {
            counts.insert(static_cast<int>(kind.gpus.value().size()));
            at = kind.gpus.at();
        }
    }
    if (!counts.empty()) {
        return counts.size() == 1 ? std::optional(Located<int>{*counts.begin(), at}) : std::nullopt;
    }
    return mentioned_gpus_per_node(job.context.inputs);
}

class JobDiagnosis {
public:
    JobDiagnosis(const Context& context, std::span<const Submission> jobs, Findings& findings)
        : context_(context), jobs_(jobs), findings_(findings), cluster_faults_(findings.list),
          simulator_(context.inputs, context.cluster, context.registration, context.release) {}

    void examine(const Submission& submission);
    /// Looks for what the evidence says only in words, for each refusal that has no cause yet.
    void explain_open_symptoms();

private:
    void examine_started(const ExaminedJob& job);
    void examine_despite_refusal(const ExaminedJob& job);
    void examine_with_unasked_gpus(const ExaminedJob& job);
    void examine_with_unshown_program(const ExaminedJob& job);
    std::vector<Finding> faults_of_programs(const ExaminedJob& job);
    void note_assumptions(const ExaminedJob& job);
    void note_waiting(const ExaminedJob& job);
    [[nodiscard]] std::optional<Finding> cause_of(const Symptom& symptom) const;
    [[nodiscard]] std::optional<Finding> cause_in_prose(const Symptom& symptom) const;
    /// Says whether any is a problem.
    bool add(std::vector<Finding> found);

    const Context& context_;
    std::span<const Submission> jobs_;
    Findings& findings_;
    const std::vector<Finding> cluster_faults_;
    JobSimulator simulator_;
    /// A script that is submitted twice has its faults once, and so have a template's branches and its records.
    std::set<std::pair<std::string, Span>> reported_;
    bool in_front_end_ = false;
};

bool JobDiagnosis::add(std::vector<Finding> found) {
    const bool has_problem = std::ranges::any_of(found, is_problem);
    for (Finding& finding : found) {
        const Span at = in_front_end_ || finding.at.empty() ? Span{} : finding.at.front().at;
        if (reported_.emplace(finding.message, at).second) {
            findings_.add(std::move(finding));
        }
    }
    return has_problem;
}

void JobDiagnosis::note_assumptions(const ExaminedJob& job) {
    std::vector<std::string> assumptions = job.outcome.assumptions;
    for (const GivenOption& setting : job.request().settings) {
        if (setting.option == Option::foreign) {
            assumptions.push_back(fmt::format("--{} is an option of one of the site's plugins", setting.name));
        }
    }
    for (std::string& assumption : assumptions) {
        if (std::ranges::count(findings_.assumptions, assumption) == 0) {
            findings_.assumptions.push_back(std::move(assumption));
        }
    }
}

void JobDiagnosis::note_waiting(const ExaminedJob& job) {
    const Span reason = job.submission.output.empty() ? Span{} : job.submission.output.front();
    const std::string_view why = context_.sources.text(reason);
    if (job.submission.form != SubmissionForm::job_record || !job.cluster().complete ||
        (!why.ends_with("Resources") && !why.ends_with("Priority"))) {
        return;
    }
    add({{.rule = RuleId::job_waits_its_turn,
          .severity = Severity::note,
          .message = "the job would start on the idle cluster, so it only waits for other jobs to end",
          .at = {{reason, "nothing is wrong with the request"}},
          .explains = {reason},
          .then = "squeue --start shows when Slurm expects it to run"}});
}

void JobDiagnosis::examine_started(const ExaminedJob& job) {
    const std::vector<Finding> poor = poor_allocation(job);
    add(poor);
    if (std::ranges::count(poor, Severity::error, &Finding::severity) > 0) {
        return;
    }
    note_waiting(job);
    if (!add(faults_of_programs(job))) {
        examine_with_unasked_gpus(job);
        examine_with_unshown_program(job);
    }
}

std::vector<Finding> JobDiagnosis::faults_of_programs(const ExaminedJob& job) {
    Findings of_programs = diagnose_programs(
        context_,
        {job.submission, job.outcome.admission.job, job.cluster(), job.outcome.nodes_are_assumed, job.outcome.script},
        findings_.list);
    std::ranges::move(of_programs.assumptions, std::back_inserter(findings_.assumptions));
    return std::move(of_programs.list);
}

/// An invalid ordinal shows that a job which asks for no GPU sees some all the same: those of its whole node.
void JobDiagnosis::examine_with_unasked_gpus(const ExaminedJob& job) {
    const bool sees_some =
        context_.saw(SymptomKind::invalid_ordinal) != nullptr && gpu_setting_of(job.request()) == nullptr;
    const std::optional<Located<int>> gpus = sees_some ? gpus_of_each_node(job) : std::nullopt;
    if (!gpus) {
        return;
    }
    Submission variant = job.submission;
    variant.request.set(make_option("gpus-per-node", std::to_string(gpus->value), gpus->at));
    const JobOutcome outcome = simulator_.run_on_assumed_nodes(variant);
    if (outcome.admission.refusal) {
        return;
    }
    for (Finding& finding : faults_of_programs({context_, simulator_, variant, outcome})) {
        if (predicts_symptom(finding, SymptomKind::invalid_ordinal)) {
            finding.certainty = Certainty::likely;
            finding.notes.emplace_back("the job asks for no GPU, so this takes it to see all those of its nodes");
            add({std::move(finding)});
        }
    }
}

/// An excerpt may end before its program, whose message shows that it ran with the list of GPUs that the excerpt sets.
void JobDiagnosis::examine_with_unshown_program(const ExaminedJob& job) {
    const Submission& shown = job.submission;
    SourceSet& sources = *context_.inputs.sources;
    if (!shown.partial || shown.script == SourceId::none || gpu_setting_of(shown.request) == nullptr ||
        !job.outcome.script.processes.empty() || !job.outcome.script.steps.empty() ||
        !contains(sources.text(shown.script), "VISIBLE_DEVICES=")) {
        return;
    }
    const Span excerpt = sources.span_of(shown.script, sources.text(shown.script));
    Derivation script(sources, shown.script);
    script.copy(excerpt);
    script.replace(excerpt.after(), "\n./'the program'\n");
    Submission variant = shown;
    variant.script = sources.add(std::move(script).finish());
    const JobOutcome outcome = simulator_.run(variant);
    if (outcome.admission.refusal) {
        return;
    }
    for (Finding& finding : faults_of_programs({context_, simulator_, variant, outcome})) {
        if (finding.rule == RuleId::visible_devices_overridden && job.saw_any(finding.predicts)) {
            finding.certainty = Certainty::likely;
            add({std::move(finding)});
        }
    }
}

/// The job ran, or may run, although the engine refuses it. A release that lets contradictory counts pass goes by the
/// one for each node.
void JobDiagnosis::examine_despite_refusal(const ExaminedJob& job) {
    Submission variant = job.submission;
    const GivenOption* total = job.request().find(Option::gpus);
    if (total != nullptr && job.outcome.admission.refusal->by == RefusedBy::command) {
        variant.request = amended(job.request(), {dropping(*total)});
    }
    const JobOutcome assumed = simulator_.run_on_assumed_nodes(variant);
    if (!assumed.admission.refusal) {
        examine_started({context_, simulator_, variant, assumed});
    }
}

void JobDiagnosis::examine(const Submission& submission) {
    in_front_end_ = submission.is_from_front_end();
    const JobOutcome outcome = simulator_.run(submission);
    const ExaminedJob job{context_, simulator_, submission, outcome};
    const std::optional<Refusal>& refusal = outcome.admission.refusal;
    const bool shows_request = !submission.partial || !submission.request.settings.empty();
    if (shows_request && (!refusal || refusal->by == RefusedBy::controller)) {
        note_assumptions(job);
    }
    const bool is_unreadable = refusal && refusal->reason == RefusalReason::syntax;
    const std::vector<Finding> lost = is_unreadable ? std::vector<Finding>() : lost_options(job);
    const auto has_consequences = [](const Finding& finding) {
        return is_problem(finding) && !finding.predicts.empty();
    };
    if (add(lost) && std::ranges::any_of(lost, has_consequences)) {
        return;
    }
    if (auto finding = why_refused(job, cluster_faults_)) {
        if (add({std::move(*finding)})) {
            return;
        }
    }
    if (submission.guesses_counts) {
        return;
    }
    if (!refusal) {
        examine_started(job);
    } else if (outcome.doubt || was_accepted_anyway(job)) {
        examine_despite_refusal(job);
    }
}

/// A thread often shows the script that works, and names the option that breaks it only in a sentence.
std::optional<Finding> JobDiagnosis::cause_in_prose(const Symptom& symptom) const {
    for (const Submission& variant : with_mentioned_options(context_.inputs, jobs_)) {
        const JobOutcome outcome = simulator_.admit(variant.request, variant.host);
        auto finding = why_refused({context_, simulator_, variant, outcome}, cluster_faults_);
        if (finding && predicts_symptom(*finding, symptom.kind)) {
            finding->certainty = Certainty::likely;
            if (finding->fix) {
                finding->fix->edits.clear();
            }
            return finding;
        }
    }
    return std::nullopt;
}

std::optional<Finding> JobDiagnosis::cause_of(const Symptom& symptom) const {
    for (const Submission& submission : jobs_) {
        const JobOutcome outcome = simulator_.admit(submission.request, submission.host);
        if (auto finding = refusal_shown_by({context_, simulator_, submission, outcome}, symptom)) {
            return finding;
        }
    }
    std::optional<Finding> finding = cause_in_prose(symptom);
    return finding || symptom.kind != SymptomKind::configuration_unavailable
               ? finding
               : cause_by_comparison(jobs_, symptom, context_.sources);
}

bool is_about_submission(const Symptom& symptom) {
    return symptom.kind >= SymptomKind::invalid_gres && symptom.kind <= SymptomKind::over_partition_limit;
}

void JobDiagnosis::explain_open_symptoms() {
    std::set<std::pair<SymptomKind, std::string>> tried;
    for (const Symptom& symptom : context_.symptoms) {
        const auto explains = [&](const Finding& finding) { return predicts_symptom(finding, symptom.kind); };
        if (is_about_submission(symptom) && tried.emplace(symptom.kind, symptom.subject).second &&
            std::ranges::none_of(findings_.list, explains)) {
            if (auto finding = cause_of(symptom)) {
                add({std::move(*finding)});
            }
        }
    }
}

}  // namespace

void diagnose_jobs(const Context& context, Findings& findings) {
    const Submissions submissions = gather_submissions(context.inputs, context.cluster.slurm);
    for (const Skipped& unread : submissions.unread) {
        findings.assumptions.push_back(
            fmt::format("nothing is wrong in {}, which was not read: {}", unread.path, unread.reason));
    }
    if (submissions.jobs.empty() && std::ranges::none_of(context.symptoms, is_about_submission)) {
        return;
    }
    for (const Submission& submission : submissions.jobs) {
        if (auto finding = script_run_without_sbatch(context, submission)) {
            findings.add(std::move(*finding));
        }
    }
    JobDiagnosis diagnosis(context, submissions.jobs, findings);
    for (const Submission& submission : submissions.jobs) {
        // The portal's record of a job does not change when its source is corrected.
        if (!context.fixes_applied || submission.form != SubmissionForm::open_ondemand_record) {
            diagnosis.examine(submission);
        }
    }
    // The messages are from before the fix.
    if (!context.fixes_applied) {
        diagnosis.explain_open_symptoms();
    }
}

}  // namespace gresly
