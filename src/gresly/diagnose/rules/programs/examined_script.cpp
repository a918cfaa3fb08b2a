#include "gresly/diagnose/rules/programs/examined_script.hpp"

#include "gresly/base/text.hpp"
#include "gresly/catalogue/symptoms.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {
namespace {

bool is_accounted_for(const Symptom& symptom, std::span<const Finding> findings) {
    return std::ranges::any_of(findings, [&](const Finding& finding) {
        const bool predicts_it = finding.nodes.empty() && std::ranges::count(finding.predicts, symptom.kind) > 0;
        return finding.severity == Severity::error &&
               (!symptom.job || finding.job.value_or(*symptom.job) == symptom.job) &&
               (predicts_it || std::ranges::count(finding.explains, symptom.at) > 0);
    });
}

/// A symptom belongs to the try that printed it. What a typed srun printed is all that it printed.
bool may_come_from(const Symptom& symptom, const Submission& submission) {
    if (symptom.job) {
        return symptom.job == submission.number;
    }
    return submission.request.command != SlurmCommand::srun || submission.output.empty() || submission.is_session ||
           symptom.seen_in != DocumentKind::hardware;
}

}  // namespace

ExaminedScript::ExaminedScript(const Context& context, const StartedJob& started, std::span<const Finding> earlier)
    : context(context), started(started), runs(runs_of(started)) {
    for (const Symptom& symptom : context.symptoms) {
        if (phase_of(symptom) != Phase::daemon && !is_accounted_for(symptom, earlier) &&
            may_come_from(symptom, started.submission)) {
            open_.push_back(&symptom);
        }
    }
}

int ExaminedScript::job_tasks() const {
    int count = 0;
    for (const NodeGrant& grant : job_nodes()) {
        count += grant.tasks;
    }
    return count;
}

int ExaminedScript::job_gpus() const {
    std::size_t count = 0;
    for (const NodeGrant& grant : job_nodes()) {
        count += grant.gpus.size() + grant.shares.size();
    }
    return static_cast<int>(count);
}

const Symptom* ExaminedScript::saw(const std::vector<SymptomKind>& kinds) const {
    const auto found = std::ranges::find_if(
        open_, [&](const Symptom* symptom) { return std::ranges::count(kinds, symptom->kind) > 0; });
    return found == open_.end() ? nullptr : *found;
}

bool ExaminedScript::saw_crowded_memory() const {
    const Symptom* symptom = saw({SymptomKind::out_of_gpu_memory});
    return symptom != nullptr && symptom->fields.shows_other_processes;
}

std::optional<Finding> ExaminedScript::judged(Finding finding, Confidence confidence) const {
    const bool is_borne_out = saw(finding.predicts) != nullptr;
    if (started.submission.partial || request().unknown_options) {
        confidence = Confidence::guess;
    }
    if (!is_borne_out && confidence == Confidence::guess) {
        return std::nullopt;
    }
    if (confidence != Confidence::shown) {
        finding.assume(std::string(usual_setup));
    }
    if (is_borne_out) {
        finding.severity = Severity::error;
    } else if (confidence == Confidence::suspect) {
        finding.severity = Severity::note;
        finding.predicts.clear();
        if (finding.fix) {
            finding.fix->edits.clear();
        }
    }
    add_label(finding, finding.at.empty() ? started.submission.at : Span{}, "");
    return finding;
}

Confidence ExaminedScript::confidence_in_layout(const Run& run) const {
    const auto differs = [&](const NodeRun& node) {
        return node.tasks != run.nodes.front().tasks || node.gpus.size() != run.nodes.front().gpus.size();
    };
    const ResourceRequest& resources = started.job.resources;
    // On nodes that are made up, Slurm's own choice of how many to use and how to fill them is made up too.
    const bool counts_nodes = resources.min_nodes > 0 || resources.tasks_per_node > 0 || resources.tasks <= 1;
    if (run.first().is_doubtful ||
        (started.cluster_is_assumed && (!counts_nodes || std::ranges::any_of(run.nodes, differs)))) {
        return Confidence::guess;
    }
    return Confidence::shown;
}

Confidence ExaminedScript::confidence_in(const Run& run, const Process& process) const {
    if (process.is_doubtful || !process.view.gpus.is_known()) {
        return Confidence::guess;
    }
    // The count of workers is written as a default, or rests on a file that is not at hand.
    if (const Launcher* launcher = process.launcher.get(); launcher != nullptr && launcher->workers.is_assumed() &&
                                                           launcher->workers.at().has_source() &&
                                                           launcher->framework != Framework::mpirun) {
        return std::max(confidence_in_layout(run), Confidence::suspect);
    }
    if (!process.choice.is_convention) {
        return confidence_in_layout(run);
    }
    const bool is_known_framework = process.framework != Framework::unknown && process.framework != Framework::mpirun;
    return std::max(confidence_in_layout(run), is_known_framework ? Confidence::likely : Confidence::suspect);
}

void name_assumptions(const ExaminedScript& script, const Run& run, Finding& finding) {
    if (std::erase(finding.assumes, usual_setup) == 0) {
        return;
    }
    const Process& process = run.first();
    if (process.is_doubtful) {
        finding.assume(fmt::format("{} is run, from the source that is shown", program_text(process)));
    }
    if (process.choice.is_convention || process.choice.by == DeviceChoice::By::unknown) {
        finding.assume(fmt::format("{} picks its GPU as such programs usually do", program_text(process)));
    }
    finding.rest_on(process.view.gpus, process.view.one_mig_instance
                                           ? "the driver is older than R570"
                                           : "the site confines jobs to their GPUs, as most do");
    if (process.launcher) {
        finding.rest_on(process.launcher->workers,
                        fmt::format("no variable or file gives {} another number of workers", process.launcher->name));
    }
    if (process.container) {
        finding.rest_on(process.container->has_driver, "neither the image nor the site adds the driver");
    }
    if (script.started.cluster_is_assumed) {
        finding.assume("the job gets the fewest nodes that fit it");
    }
    if (finding.assumes.empty()) {
        finding.assume(std::string(usual_setup));
    }
}

std::string gpus_text(const Indexes& gpus) {
    return gpus.empty() ? "no GPU" : fmt::format("GPU{} {}", gpus.size() > 1 ? "s" : "", format_indexes(gpus));
}

std::string program_text(const Process& process) {
    return process.program.empty() ? "the program" : process.program;
}

void add_label(Finding& finding, Span at, std::string text) {
    if (at.has_source() && std::ranges::count(finding.at, at, &Label::at) == 0) {
        finding.at.push_back({at, std::move(text)});
    }
}

}  // namespace gresly
