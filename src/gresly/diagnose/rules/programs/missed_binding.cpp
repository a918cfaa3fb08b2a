#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/programs/rules.hpp"
#include "gresly/diagnose/rules/programs/step_options.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {

std::optional<Finding> binding_misses_gpus(const ExaminedScript& script, const Run& run) {
    if (run.step == nullptr) {
        return std::nullopt;
    }
    const Step& step = run.step->step;
    const auto missed = std::ranges::find(step.notices, Notice::Kind::binding_misses, &Notice::kind);
    if (missed == step.notices.end()) {
        return std::nullopt;
    }
    const GivenOption& binding = written_binding(script, run, missed->settings.front());
    if (!contains(binding.value.text, "map_gpu") && !contains(binding.value.text, "mask_gpu")) {
        return std::nullopt;
    }
    Finding finding{
        .rule = RuleId::gpu_binding_misses,
        .severity = Severity::warning,
        .message = fmt::format("{} names none of the step's GPUs for rank {}, so Slurm gives it the first one",
                               binding.spelling(), missed->number),
        .predicts = {SymptomKind::binding_failed, SymptomKind::duplicate_gpu, SymptomKind::gpus_idle},
        .fix = Fix{.summary = "name only GPUs that the step has, or let Slurm deal them with --gpus-per-task"}};
    add_label(finding, binding.at, "this binding");
    // The numbers are the node's indexes, or positions among the step's GPUs where devices are constrained.
    const bool knows_numbering =
        !script.started.cluster_is_assumed && script.started.cluster.constrains_devices.is_known();
    return script.judged(std::move(finding), std::max(script.confidence_in_layout(run),
                                                      knows_numbering ? Confidence::likely : Confidence::guess));
}

}  // namespace gresly
