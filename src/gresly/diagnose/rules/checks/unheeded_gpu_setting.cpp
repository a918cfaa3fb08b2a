#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/rules/requests/examined_job.hpp"

namespace gresly {
namespace {

std::optional<Finding> find_unheeded_gpu_setting(const ExaminedJob& job) {
    if (!job.submission.unheeded_gpu_setting.has_source()) {
        return std::nullopt;
    }
    return Finding{.severity = Severity::warning,
                   .message = "Nextflow does not pass accelerator on to Slurm, so the job asks for no GPU",
                   .at = {{job.submission.unheeded_gpu_setting, "only other executors read this"}},
                   .predicts = {SymptomKind::no_gpu_visible, SymptomKind::no_driver},
                   .fix = Fix{.summary = "add clusterOptions = '--gres=gpu:1'"},
                   .assumes = {"no other file gives the process clusterOptions"}};
}

const Check<ExaminedJob> unheeded_setting_check{RuleId::gpu_not_requested, find_unheeded_gpu_setting};

}  // namespace

}  // namespace gresly
