#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/rules/requests/examined_job.hpp"
#include "gresly/diagnose/rules/requests/gres_text.hpp"

namespace gresly {

namespace {

std::optional<Finding> find_script_run_without_sbatch(const ExaminedJob& job) {
    const std::vector signs{SymptomKind::no_gpu_visible, SymptomKind::no_driver, SymptomKind::too_few_gpus,
                            SymptomKind::gpu_required};
    const GivenOption* const gpus = gpu_setting_of(job.request());
    const auto was_seen = [&](SymptomKind kind) { return job.context.saw(kind) != nullptr; };
    if (gpus == nullptr || !job.submission.run_without_sbatch.has_source() || std::ranges::none_of(signs, was_seen)) {
        return std::nullopt;
    }
    Finding finding{.message = "only sbatch reads #SBATCH lines, so run in this way the script gets no GPU",
                    .at = {{job.submission.run_without_sbatch, "takes them for comments"}, {gpus->at, "never read"}},
                    .predicts = signs,
                    .fix = Fix{.summary = "submit it with sbatch"},
                    .assumes = {"the command was not typed in a job that has GPUs"}};
    for (const Symptom& symptom : job.context.symptoms) {
        // The srun that ran it is a try of its own.
        if (symptom.job && std::ranges::count(signs, symptom.kind) > 0 &&
            job.submission.run_without_sbatch.contains(job.context.evidence.jobs.at(*symptom.job).at)) {
            finding.explains.push_back(symptom.at);
        }
    }
    return finding;
}

const Check<ExaminedJob> without_sbatch_check{RuleId::directive_ignored, find_script_run_without_sbatch};

}  // namespace

}  // namespace gresly
