#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/diagnose/rules/programs/rules.hpp"
#include "gresly/diagnose/rules/programs/step_options.hpp"
#include "gresly/model/program_behaviours.hpp"
#include "gresly/read/options/request.hpp"

#include <fmt/core.h>

#include <iterator>
#include <map>

namespace gresly {
namespace {

/// The GPU of a node that most processes open.
struct Crowd {
    const NodeRun* node = nullptr;
    const Process* process = nullptr;
    int gpu = 0;
    int size = 0;
    Indexes idle;
    /// What some process opens is not known, and is taken to be the first GPU that it sees.
    bool is_guessed = false;
};

Crowd crowd_on(const NodeRun& node) {
    Crowd crowd{.node = &node};
    std::map<int, int> users;
    for (const RunMember& member : node.members) {
        const Process& process = *member.process;
        Indexes opens = process.opens();
        if (opens.empty() && !process.view.gpus.or_empty().empty() && process.choice.by != DeviceChoice::By::none) {
            opens = {process.view.gpus.or_empty().front()};
            crowd.is_guessed = crowd.is_guessed || process.view.gpus.or_empty().size() > 1;
        }
        crowd.is_guessed = crowd.is_guessed || !process.view.gpus.has_value();
        for (const int gpu : opens) {
            if (++users[gpu] > crowd.size) {
                crowd = {&node, &process, gpu, users[gpu], {}, crowd.is_guessed};
            }
        }
    }
    std::ranges::copy_if(node.gpus, std::back_inserter(crowd.idle), [&](int gpu) { return !users.contains(gpu); });
    return crowd;
}

/// NCCL refuses two ranks on one GPU.
std::optional<Finding> duplicate_ranks(const ExaminedScript& script, const Run& run, const Crowd& crowd) {
    Finding finding = too_many_ranks(script, run, *crowd.node);
    finding.message += ", and NCCL refuses two ranks on one GPU";
    finding.predicts = {SymptomKind::duplicate_gpu};
    const bool uses_nccl = crowd.process->framework == Framework::accelerate && !crowd.is_guessed;
    return script.judged(std::move(finding), uses_nccl ? script.confidence_in(run, *crowd.process) : Confidence::guess);
}

Fix one_gpu_each(const ExaminedScript& script, const Run& run, const Crowd& crowd) {
    const Process& process = *crowd.process;
    const GivenOption* option = gpu_option_for(script, run.step);
    const auto gpus = static_cast<int>(crowd.node->gpus.size());
    if (process.wave != 0 && run.step == nullptr) {
        return {.summary = "give the job a task for each, and start each with srun --exact -n1 --gres=gpu:1"};
    }
    if (run.step == nullptr || process.launcher || process.joins_group || option == nullptr || run.step->step.binding) {
        return {.summary = "have each process select the device that its local rank names"};
    }
    const int tasks = crowd.node->tasks;
    const std::string binding = tasks > gpus ? fmt::format("single:{}", (tasks + gpus - 1) / gpus) : "per_task:1";
    const bool counts_only_gpus = option->option != Option::gres || !contains(option->value.text, ",");
    const std::string each = with_gpu_count(*option, gpus / tasks);
    Fix fix = fix_for(script, run.step,
                      {gpus % tasks == 0 && counts_only_gpus
                           ? replacing(*option, "gpus-per-task", std::string(without_prefix(each, "gpu:")))
                           : OptionChange{.to = make_option("gpu-bind", binding)}});
    fix.summary += ", or have each task select device $SLURM_LOCALID";
    return fix;
}

Finding crowded_gpu(const ExaminedScript& script, const Run& run, const Crowd& crowd) {
    const Process& process = *crowd.process;
    const std::string effect =
        fmt::format("{} processes {} GPU {} while {} {} idle", crowd.size, crowd.is_guessed ? "seem to use" : "use",
                    crowd.gpu, gpus_text(crowd.idle), crowd.idle.size() > 1 ? "are" : "is");
    Finding finding{.rule = RuleId::ranks_share_one_gpu, .severity = Severity::warning};
    const GivenOption* option = gpu_option_for(script, run.step);
    if (!process.view.overrides.empty() && process.view.gpus.or_empty().size() < process.view.given.size()) {
        const DeviceOverride& setting = process.view.overrides.back();
        finding.rule = RuleId::visible_devices_overridden;
        finding.message =
            fmt::format("{} is given the same value in several processes, so {}", setting.variable, effect);
        add_label(finding, setting.at, "replaces Slurm's list");
        finding.fix = removal_of(script, setting);
    } else if (run.step != nullptr && run.step->step.binding && process.view.gpus.or_empty().size() == 1) {
        finding.message =
            fmt::format("{} binds several tasks to one GPU, so {}", run.step->step.binding->spelling(), effect);
        add_label(finding, run.step->step.binding->at, "this binding");
        finding.fix = Fix{.summary = "bind with --gpus-per-task=1 or --gpu-bind=per_task:1"};
    } else {
        finding.message =
            fmt::format("every process sees the same GPUs and {} {} the same one, so {}", program_text(process),
                        crowd.is_guessed || process.choice.is_convention ? "seems to take" : "takes", effect);
        if (option != nullptr && run.step != nullptr && !process.launcher) {
            add_label(finding, option->at, "every task sees all of these");
        }
        add_label(finding, process.choice.at.has_source() ? process.choice.at : process.at,
                  "does not pick a GPU by rank");
        finding.fix = one_gpu_each(script, run, crowd);
    }
    return finding;
}

}  // namespace

std::optional<Finding> shared_gpus(const ExaminedScript& script, const Run& run) {
    Crowd crowd;
    for (const NodeRun& node : run.nodes) {
        if (Crowd other = crowd_on(node); other.size > crowd.size) {
            crowd = std::move(other);
        }
    }
    if (crowd.size < 2 || crowd.process->choice.by == DeviceChoice::By::listing || crowd.node->gpus.empty()) {
        return std::nullopt;
    }
    const bool has_too_many = crowd.node->size() > std::ssize(crowd.node->gpus) && crowd.process->wave == 0;
    if (std::optional<Finding> duplicate = has_too_many ? duplicate_ranks(script, run, crowd) : std::nullopt) {
        return duplicate;
    }
    if (crowd.idle.empty()) {
        return std::nullopt;
    }
    Finding finding = crowded_gpu(script, run, crowd);
    finding.predicts = {SymptomKind::duplicate_gpu, SymptomKind::gpus_idle, SymptomKind::device_busy};
    if (!crowd.is_guessed || script.saw_crowded_memory()) {
        finding.predicts.push_back(SymptomKind::out_of_gpu_memory);
    }
    if (crowd.is_guessed) {
        return script.judged(std::move(finding), Confidence::guess);
    }
    const bool is_unknown = crowd.process->choice.by == DeviceChoice::By::unknown;
    const bool rests_on_sockets = run.step != nullptr && run.step->step.binding &&
                                  !script.started.cluster.kind_of(crowd.node->node).layout.is_known();
    const Confidence confidence =
        std::max(script.confidence_in(run, *crowd.process), is_unknown ? Confidence::suspect : Confidence::likely);
    return script.judged(std::move(finding), rests_on_sockets ? Confidence::guess : confidence);
}

std::optional<Finding> unheeded_rank(const ExaminedScript& script, const Run& run) {
    const NodeRun& node = run.nodes.front();
    const Process& process = node.first();
    if (node.size() < 2 || !process.choice.is_convention || process.view.gpus.or_empty().size() < 2) {
        return std::nullopt;
    }
    Finding finding{.rule = RuleId::ranks_share_one_gpu,
                    .message =
                        fmt::format("each of {} ranks has a GPU to take, but {} seems not to pick it by local rank",
                                    node.size(), program_text(process)),
                    .at = {{process.at, "puts two ranks on one GPU"}},
                    .predicts = {SymptomKind::duplicate_gpu},
                    .fix = Fix{.summary = "call torch.cuda.set_device(local_rank) before anything else uses the GPU"}};
    return script.judged(std::move(finding), Confidence::guess);
}

std::optional<Finding> binding_breaks_ipc(const ExaminedScript& script, const Run& run) {
    const Fact<bool>& is_constrained = script.started.cluster.constrains_devices;
    const auto is_divided = [](const NodeRun& node) { return node.first().view.given.size() < node.gpus.size(); };
    const GivenOption* flags = option_for(script, run.step, "gres-flags");
    const bool is_shown_divided = std::ranges::any_of(run.nodes, is_divided);
    if (run.step == nullptr || !run.step->step.binding || (!is_shown_divided && !binds_by_unseen_layout(script, run)) ||
        (is_constrained.is_known() && !is_constrained.value()) || run.first().choice.by == DeviceChoice::By::listing ||
        (flags != nullptr && contains(flags->value.text, "allow-task-sharing"))) {
        return std::nullopt;
    }
    const GivenOption& binding = written_binding(script, run, *run.step->step.binding);
    Finding finding{.rule = RuleId::task_binding_breaks_ipc,
                    .message =
                        fmt::format("{} puts each task in a device cgroup without its neighbours' GPUs, so NCCL and "
                                    "GPU-aware MPI cannot reach them",
                                    binding.spelling()),
                    .predicts = {SymptomKind::peer_access_failed}};
    add_label(finding, binding.at, "hides the other tasks' GPUs");
    add_label(finding, is_constrained.at(), "the hiding is enforced");
    if (const Symptom* error = script.saw({SymptomKind::other_gpu_error});
        error != nullptr && error->fields.is_cuda_failure_in_nccl) {
        // That is all that NCCL says without NCCL_DEBUG.
        finding.predicts.push_back(SymptomKind::other_gpu_error);
    }
    const DeviceChoice& choice = run.first().choice;
    if (choice.by != DeviceChoice::By::unknown && !choice.is_convention) {
        // Its own ordinal exists, so an invalid one is a peer's.
        finding.predicts.push_back(SymptomKind::invalid_ordinal);
    }
    if (script.context.release.has(behaviour::tasks_can_share_bound_gpus)) {
        finding.fix = fix_for(script, run.step,
                              {flags != nullptr && is_own(flags)
                                   ? changing(*flags, flags->value.text + ",allow-task-sharing")
                                   : OptionChange{.to = make_option("gres-flags", "allow-task-sharing")}});
    } else {
        finding.fix = fix_for(script, run.step, without_binding(script, run));
        finding.then = "have each task select the device that its local rank names";
    }
    const bool stays_in_task = run.first().launcher && run.first().launcher->nodes.value_or(0) == 1;
    const bool is_suspect = is_shown_divided && run.first().joins_group && !stays_in_task && !run.first().is_doubtful &&
                            is_constrained.or_false();
    return script.judged(std::move(finding), is_suspect ? Confidence::suspect : Confidence::guess);
}

}  // namespace gresly
