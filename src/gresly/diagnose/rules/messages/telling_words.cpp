// Messages of a kind that has many causes, whose own words leave one.

#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/messages/evidence_search.hpp"
#include "gresly/diagnose/rules/messages/messages.hpp"
#include "gresly/diagnose/rules/requests/old_command.hpp"

#include <fmt/core.h>

#include <set>

namespace gresly {
namespace {

/// A command from before 19.05 drops the option and submits the rest, which the site then refuses for want of a GPU.
std::optional<Finding> dropped_gpu_option(const Context& context, const Symptom& symptom, std::string_view line) {
    const std::optional<OldCommand> old = old_command_in(line);
    if (!old || !old->option.starts_with("gpus") || context.saw(SymptomKind::gpu_required) == nullptr) {
        return std::nullopt;
    }
    Finding finding = likely_cause(symptom, RuleId::option_unreadable,
                                   old->message + ", and the site sees a job with no GPU", old->advice);
    finding.predicts = {SymptomKind::invalid_option, SymptomKind::gpu_required, SymptomKind::invalid_gres};
    return finding;
}

/// A job that is shown is blamed at its own option, and one without that option has it from elsewhere.
std::optional<Finding> unknown_feature(const Symptom& symptom, std::span<const Submission> jobs) {
    if (!jobs.empty()) {
        return std::nullopt;
    }
    return likely_cause(symptom, RuleId::request_unsatisfiable,
                        "the job's --constraint is malformed or names a feature that no node has, so Slurm refuses it",
                        "drop the constraint, or name a feature that `sinfo -o '%P %f'` lists");
}

Finding hook_without_tool(const Symptom& symptom) {
    Finding finding = likely_cause(symptom, RuleId::container_without_gpu,
                                   "enroot cannot find nvidia-container-cli, with which it adds the driver, so the "
                                   "container does not start",
                                   "install libnvidia-container-tools on the node, and keep it on the job's PATH");
    finding.notes = {"a job that needs no GPU can skip the hook with NVIDIA_VISIBLE_DEVICES=void"};
    return finding;
}

/// JAX keeps only the GPU of its local rank, and says this if that leaves none. It has other causes, so the header
/// must show ranks that see one GPU each. A script that runs something is simulated.
std::optional<Finding> jax_rank_without_device(const Context& context, const Symptom& symptom) {
    static const Pattern one_each(R"((?m)^#SBATCH[^#\n]*(--gpus-per-task[= ]1)\b)");
    static const Pattern several(R"((?m)^#SBATCH[^#\n]*(--ntasks-per-node[= ](?:[2-9]|[1-9]\d)))");
    static const Pattern runs_or_unbinds(R"((?m)(^[ \t]*[^#\s]|-bind[= ](?:gres/gpu:)?none))");
    static const Pattern by_local_rank(R"((jax\.distributed\.initialize\(\)))");
    using enum DocumentKind;
    const Span option = find_in_documents(context.inputs, {script}, one_each);
    const Span call = find_in_documents(context.inputs, {program}, by_local_rank);
    if (!option.has_source() || !call.has_source() ||
        !find_in_documents(context.inputs, {script}, several).has_source() ||
        find_in_documents(context.inputs, {script}, runs_or_unbinds).has_source()) {
        return std::nullopt;
    }
    Finding finding = likely_cause(
        symptom, RuleId::task_binding_hides_gpus,
        "--gpus-per-task=1 shows each task only its own GPU, as number 0, and JAX picks its device by local rank",
        "ask with --gpus-per-node in place of --gpus-per-task, or pass local_device_ids=[0]");
    finding.at = {{option, "binds each task to its own GPU"}, {call, "expects to see all of them"}};
    return finding;
}

std::optional<Finding> cause_in_words(const Context& context, const Symptom& symptom,
                                      std::span<const Submission> jobs) {
    const std::string_view line = context.sources.text(context.sources.line_of(symptom.at));
    if (symptom.kind == SymptomKind::invalid_option) {
        return dropped_gpu_option(context, symptom, line);
    }
    if (symptom.kind == SymptomKind::configuration_unavailable && symptom.subject == "feature") {
        return unknown_feature(symptom, jobs);
    }
    if (symptom.kind != SymptomKind::other_gpu_error) {
        return std::nullopt;
    }
    if (symptom.subject == "nvidia-container-cli") {
        return hook_without_tool(symptom);
    }
    return contains(line, "no supported devices found for platform") ? jax_rank_without_device(context, symptom)
                                                                     : std::nullopt;
}

}  // namespace

void find_faults_in_words(const Context& context, const OpenSymptoms& open, std::span<const Submission> jobs,
                          Findings& findings) {
    std::set<SymptomKind> settled;
    for (const Symptom* symptom : open) {
        std::optional<Finding> finding =
            settled.contains(symptom->kind) ? std::nullopt : cause_in_words(context, *symptom, jobs);
        if (finding) {
            settled.insert(symptom->kind);
            findings.add(std::move(*finding));
        }
    }
}

}  // namespace gresly
