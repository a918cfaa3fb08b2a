#include "gresly/diagnose/rules/programs/rules.hpp"
#include "gresly/diagnose/rules/programs/step_options.hpp"
#include "gresly/diagnose/rules/requests/gres_text.hpp"
#include "gresly/read/options/request.hpp"

#include "gresly/base/text.hpp"
#include <fmt/core.h>

namespace gresly {
namespace {

const std::vector<SymptomKind>& signs_of_no_gpu() {
    static const std::vector kinds{SymptomKind::no_gpu_visible, SymptomKind::no_driver};
    return kinds;
}

bool sees_some_gpu(const Process& process) {
    return !process.view.gpus.or_empty().empty();
}

/// How firmly a process that is given no GPU is known to need one, and to go without.
Confidence confidence_in_need(const Process* process) {
    if (process == nullptr || !process->needs_gpu || process->is_doubtful) {
        return Confidence::guess;
    }
    return process->view.gpus.is_known() && !sees_some_gpu(*process) ? Confidence::likely : Confidence::suspect;
}

/// It would use a GPU if it saw one, and its node has some, so it may run on CPUs unnoticed.
bool falls_back_beside_gpus(const ExaminedScript& script, const Process& process) {
    const NodeKind& kind = script.started.cluster.kind_of(script.job_nodes().front().node);
    return !process.needs_gpu && !process.is_doubtful && process.choice.by != DeviceChoice::By::unknown &&
           process.choice.by != DeviceChoice::By::listing && kind.gpus.is_known() && !kind.gpus.value().empty();
}

/// A process that is known to need a GPU, or else any.
const Process* neediest(const ExaminedScript& script) {
    const auto needy =
        std::ranges::find_if(script.runs, [](const Run& run) { return run.first().needs_gpu.has_value(); });
    if (needy != script.runs.end()) {
        return &needy->first();
    }
    return script.runs.empty() ? nullptr : &script.runs.front().first();
}

/// The job names a partition whose node has no GPU, and its program only remarks that it does without.
bool settles_for_cpus(const ExaminedScript& script) {
    const NodeKind& kind = script.started.cluster.kind_of(script.job_nodes().front().node);
    const Symptom* symptom = script.saw(signs_of_no_gpu());
    return symptom != nullptr && !script.started.cluster_is_assumed && kind.gpus.or_empty().empty() &&
           script.request().has(Option::partition) && symptom->fields.falls_back_to_cpu;
}

bool is_kept_on_cpus(const ExaminedScript& script, const Process& process) {
    const auto empties_list = [](const DeviceOverride& setting) {
        return setting.value == "" || setting.value == "-1";
    };
    return !process.needs_gpu &&
           (std::ranges::any_of(process.view.overrides, empties_list) || settles_for_cpus(script));
}

Span where_request_belongs(const ExaminedScript& script) {
    const GivenOption* option = gpu_setting_of(script.request());
    for (const Option other : {Option::gres, Option::partition}) {
        option = option != nullptr ? option : script.request().find(other);
    }
    if (option == nullptr && !script.request().settings.empty()) {
        option = &script.request().settings.back();
    }
    return option != nullptr && option->at.has_source() ? option->at : script.started.submission.at;
}

/// As the program's message, the variables that gres.conf sets or the GPUs' type shows.
bool has_amd_gpus(const ExaminedScript& script) {
    const Symptom* const missing = script.saw(signs_of_no_gpu());
    const NodeKind& kind = script.started.cluster.kind_of(script.job_nodes().front().node);
    const auto is_amds = [](const Device& gpu) {
        const std::string type = to_lower(gpu.type);
        return (type.size() > 3 && type.starts_with("mi") && is_digit(type[2])) || contains(type, "amd") ||
               contains(type, "instinct") || contains(type, "radeon");
    };
    return (missing != nullptr && missing->fields.is_from_rocm) || (kind.variables.rocr && !kind.variables.cuda) ||
           std::ranges::any_of(kind.gpus.or_empty(), is_amds);
}

/// Docker's daemon is outside the job, and counts the GPUs of the whole node.
Fix docker_fix(const ExaminedScript& script, const Container& container) {
    const std::string devices = script.started.cluster.constrains_devices.or_false()
                                    ? "$(nvidia-smi --query-gpu=uuid --format=csv,noheader | paste -sd,)"
                                    : "$SLURM_JOB_GPUS";
    const std::string option = fmt::format(R"(--gpus "\"device={}\"")", devices);
    if (!script.started.script.steps.empty()) {
        return {.summary = "add --gpus with the UUIDs of the task's GPUs, looked up inside each task"};
    }
    return {.summary = "add " + option, .edits = {{container.at.after(), " " + option}}};
}

Fix driver_fix(const ExaminedScript& script, const Process& process) {
    const Container& container = *process.container;
    if (has_amd_gpus(script)) {
        return container.runtime == Container::Runtime::apptainer
                   ? Fix{.summary = "add --rocm", .edits = {{container.at.after(), " --rocm"}}}
                   : Fix{.summary = "give the container /dev/kfd and the files of the job's GPUs in /dev/dri"};
    }
    switch (container.runtime) {
    case Container::Runtime::apptainer:
        return {.summary = "add --nv (for AMD GPUs, --rocm)", .edits = {{container.at.after(), " --nv"}}};
    case Container::Runtime::docker: return docker_fix(script, container);
    case Container::Runtime::podman: return {.summary = "add --device nvidia.com/gpu=UUID for each of the job's GPUs"};
    case Container::Runtime::other:
        return {.summary = "have the runtime add it: NVIDIA_VISIBLE_DEVICES=all for enroot, ch-fromhost --nvidia, or "
                           "udocker setup --nvidia"};
    case Container::Runtime::pyxis: break;
    }
    const std::string line = "export NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility";
    Fix fix{.summary = line + " before srun, or set both in the image"};
    if (process.command.source == script.started.submission.script) {
        fix.edits = {add_line_before(script.context.sources, process.command, line)};
    }
    return fix;
}

std::string_view why_no_driver(const Container& container) {
    if (container.lacks_compute) {
        return "without compute in NVIDIA_DRIVER_CAPABILITIES, enroot adds only nvidia-smi";
    }
    switch (container.runtime) {
    case Container::Runtime::apptainer: return "it is started without --nv";
    case Container::Runtime::other: return "its runtime does not add one by itself";
    case Container::Runtime::docker:
    case Container::Runtime::podman: return "it is started without --gpus";
    case Container::Runtime::pyxis: break;
    }
    return "enroot adds it only where NVIDIA_VISIBLE_DEVICES is set";
}

/// enroot adds the driver by the container's variables, whatever the job asks for, so a GPU alone would not bring it.
std::optional<Finding> driverless_under_pyxis(const ExaminedScript& script, const Process* process) {
    if (process == nullptr || !process->container || process->container->runtime != Container::Runtime::pyxis ||
        process->container->has_driver.or_false() || script.saw({SymptomKind::no_driver}) == nullptr) {
        return std::nullopt;
    }
    Finding finding{.rule = RuleId::container_without_gpu,
                    .message = fmt::format("the container has no driver: {}", why_no_driver(*process->container)),
                    .predicts = signs_of_no_gpu(),
                    .fix = driver_fix(script, *process),
                    .then = "ask for a GPU too, as with --gres=gpu:1, since the job names none"};
    add_label(finding, process->container->at, "this container");
    return script.judged(std::move(finding), Confidence::guess);
}

}  // namespace

std::optional<Finding> job_without_gpus(const ExaminedScript& script) {
    const Process* process = neediest(script);
    const auto is_on_gpu = [](const GresRequest& gres) {
        return (gres.is_gpu() || gres.is_share()) && gres.per_job + gres.per_node + gres.per_socket + gres.per_task > 0;
    };
    const auto is_refused = [](const StepOutcome& step) { return step.step.verdict() == Verdict::rejected; };
    if (std::ranges::any_of(script.started.job.resources.gres, is_on_gpu) || script.started.submission.partial ||
        std::ranges::any_of(script.started.script.steps, is_refused) ||
        (process == nullptr && script.started.script.complete)) {
        return std::nullopt;
    }
    if (std::optional<Finding> finding = driverless_under_pyxis(script, process)) {
        return finding;
    }
    if (process != nullptr && is_kept_on_cpus(script, *process)) {
        return std::nullopt;
    }
    const bool takes_unasked = process != nullptr && sees_some_gpu(*process);
    Finding finding{.rule = RuleId::gpu_not_requested,
                    .message = takes_unasked
                                   ? "the job asks for no GPU, so it uses one that Slurm may give to another job"
                                   : "the job asks for no GPU, so Slurm gives it none",
                    .predicts = takes_unasked ? std::vector<SymptomKind>() : signs_of_no_gpu()};
    if (script.started.cluster_is_assumed && !takes_unasked) {
        // It may well be placed on a node that has no GPU, and so no driver.
        finding.predicts.push_back(SymptomKind::driver_not_loaded);
    }
    add_label(finding, where_request_belongs(script), "nothing here asks for a GPU");
    int wanted = 1;
    if (process != nullptr) {
        add_label(finding, process->needs_gpu.value_or(Span{}), "this needs one");
        wanted = process->launcher ? std::max(process->launcher->workers.value_or(1), 1) : 1;
    }
    if (script.request().has(Option::partition)) {
        finding.notes.emplace_back("a partition with GPUs gives none unless the job asks");
    }
    const GivenOption* other = script.request().find(Option::gres);
    const std::string entry = fmt::format("gpu:{}", wanted);
    finding.fix =
        fix_for(script, nullptr,
                {other == nullptr ? OptionChange{.to = make_option("gres", entry)}
                                  : changing(*other, asks_for_gpus(*other) ? entry : other->value.text + "," + entry)});
    const bool nodes_are_shown =
        !script.started.cluster_is_assumed || script.started.cluster.constrains_devices.value_or(false);
    const Confidence confidence = process != nullptr && falls_back_beside_gpus(script, *process)
                                      ? Confidence::suspect
                                      : confidence_in_need(process);
    return script.judged(std::move(finding),
                         std::max(confidence, nodes_are_shown ? Confidence::likely : Confidence::suspect));
}

std::optional<Finding> step_without_gpus(const ExaminedScript& script, const Run& run) {
    const Culprit culprit =
        find_process(run, [](const Process& process) { return process.view.given.empty() && !sees_some_gpu(process); });
    if (run.step == nullptr || script.job_gpus() == 0 || !culprit) {
        return std::nullopt;
    }
    Finding finding{.rule = RuleId::gpu_not_requested, .predicts = signs_of_no_gpu()};
    const GivenOption* option = gpu_option_for(script, run.step);
    const GivenOption* own = run.step->request.find(Option::gres);
    const auto has_gpus = [](const NodeRun& node) { return !node.gpus.empty(); };
    if (std::ranges::any_of(run.nodes, has_gpus) && option != nullptr) {
        finding.message = fmt::format("{} does not spread the GPUs as the tasks are spread, so some tasks get none",
                                      option->spelling());
        add_label(finding, option->at, "counts for the whole job");
        const auto each = (script.job_gpus() + std::ssize(run.nodes) - 1) / std::ssize(run.nodes);
        finding.fix = fix_for(script, run.step, {replacing(*option, "gpus-per-node", with_gpu_count(*option, each))});
    } else {
        finding.message = "the job holds GPUs but this step asks for none, so its tasks get none";
        add_label(finding, is_own(own) ? own->at : run.step->at, "a step has the GPUs that it or its job asks for");
        const std::string count =
            fmt::format("gpu:{}", std::max<std::size_t>(script.job_nodes().front().gpus.size(), 1));
        finding.fix = fix_for(script, run.step,
                              {is_own(own) ? changing(*own, count) : OptionChange{.to = make_option("gres", count)}});
    }
    add_label(finding, culprit.process->needs_gpu.value_or(Span{}), "this needs one");
    const bool is_gpu_worker = culprit.process->launcher && culprit.process->framework != Framework::mpirun &&
                               culprit.process->view.gpus.is_known();
    return script.judged(std::move(finding), std::max(std::min(confidence_in_need(culprit.process),
                                                               is_gpu_worker ? Confidence::suspect : Confidence::guess),
                                                      script.confidence_in_layout(run)));
}

std::optional<Finding> container_without_driver(const ExaminedScript& script, const Run& run) {
    const Process& process = run.first();
    if (const Symptom* const missing = script.saw({SymptomKind::no_gpu_visible});
        missing != nullptr && missing->fields.is_from_rocm && process.container && process.container->is_for_nvidia) {
        const Span flag = process.container->has_driver.at();
        return script.judged({.rule = RuleId::container_without_gpu,
                              .message = "the program uses AMD's GPUs, and its container is given only NVIDIA's driver",
                              .at = {{flag, "for NVIDIA's GPUs"}},
                              .predicts = signs_of_no_gpu(),
                              .fix = Fix{.summary = "write --rocm in place of --nv"}},
                             Confidence::shown);
    }
    if (!process.container || process.container->has_driver.or_false() || process.view.given.empty()) {
        return std::nullopt;
    }
    const Container& container = *process.container;
    Finding finding{
        .rule = RuleId::container_without_gpu,
        .message = fmt::format("the job has a GPU but its container has no driver: {}",
                               has_amd_gpus(script) ? "nothing gives it AMD's devices" : why_no_driver(container)),
        .predicts = container.has_driver.has_value() ? signs_of_no_gpu() : std::vector{SymptomKind::no_driver},
        .fix = driver_fix(script, process)};
    add_label(finding, container.at, "this container");
    add_label(finding, container.has_driver.at(), "does not ask for the driver");
    // An author who gives one container the driver has probably left it out of another on purpose.
    const bool knows_how = std::ranges::any_of(script.runs, [](const Run& other) {
        return other.first().container && other.first().container->has_driver.or_false();
    });
    const bool is_suspect =
        container.has_driver.has_value() && !process.is_doubtful && (process.needs_gpu || !knows_how);
    return script.judged(std::move(finding), is_suspect ? Confidence::suspect : Confidence::guess);
}

}  // namespace gresly
