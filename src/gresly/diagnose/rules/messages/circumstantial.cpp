// Messages that have several causes, of which the text around them leaves one. The simulation could not run, for want
// of the node's line or of a whole job.

#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/messages/evidence_search.hpp"
#include "gresly/diagnose/rules/messages/messages.hpp"
#include "gresly/diagnose/rules/nodes/survey.hpp"
#include "gresly/evidence/cluster.hpp"
#include "gresly/read/config/keys.hpp"
#include "gresly/read/logs/merge_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gresly {
namespace {

bool shows_a_node_with_gpus(const Context& context) {
    return std::ranges::any_of(context.cluster.nodes, declares_gpus);
}

/// A node whose declared GPUs are not found says so too.
bool misses_declared_gpus(const Context& context) {
    using enum SymptomKind;
    return std::ranges::any_of(std::array{gres_count_low, gres_without_file, detection_mismatch},
                               [&](SymptomKind kind) { return context.saw(kind) != nullptr; });
}

Finding undeclared_gpus(const Symptom& symptom) {
    Finding finding =
        likely_cause(symptom, RuleId::node_gres_undeclared,
                     "the node's line in slurm.conf has no Gres=gpu, so Slurm ignores the GPUs that slurmd finds",
                     "add Gres=gpu:COUNT to the node's line; neither AutoDetect nor gres.conf replaces it");
    using enum SymptomKind;
    finding.predicts = {detected_gpus_ignored, gres_extra_ignored, node_without_gres, configuration_unavailable,
                        invalid_gres};
    finding.then = "copy slurm.conf to every host, then restart slurmctld and slurmd";
    return finding;
}

std::optional<Finding> cause_of_ignored_gpus(const Context& context, const Symptom& symptom) {
    const MergeReport report = read_merge_report({context.sources, symptom.at.source});
    if (report.discarded_types.size() == 1 && report.discarded_types.front() != "(null)" &&
        !report.ignored_types.empty()) {
        const std::string& type = report.discarded_types.front();
        const Located<std::string>& detected = report.ignored_types.front();
        if (detected.value == "(null)" || contains_ignoring_case(detected.value, type)) {
            return std::nullopt;
        }
        Finding finding = likely_cause(
            symptom, RuleId::autodetect_type_mismatch,
            fmt::format("the configured type {} is not a part of the detected name {}, so the GPUs are dropped", type,
                        detected.value),
            fmt::format("write Gres=gpu:{}:COUNT on the node's line, or leave the type out", detected.value));
        finding.at = {{detected.at, "the type must be a part of this name"}};
        using enum SymptomKind;
        finding.predicts.insert(finding.predicts.end(),
                                {detection_mismatch, gres_without_file, gres_count_low, registration_refused});
        return finding;
    }
    const bool may_ignore_all = report.ignores_first_device || report.ignored_types.empty() ||
                                context.inputs.document_of(symptom.at)->extent == Extent::excerpt;
    return may_ignore_all && !misses_declared_gpus(context) && !shows_a_node_with_gpus(context)
               ? std::optional(undeclared_gpus(symptom))
               : std::nullopt;
}

std::optional<Finding> cause_of_null_gres(const Context& context, const Symptom& symptom) {
    static const Pattern detected(R"(\b([1-9]\d* GPU system device\(s\) detected))");
    const Span found = find_in_documents(context.inputs, {DocumentKind::daemon_log, DocumentKind::prose}, detected);
    if (!found.has_source() || misses_declared_gpus(context) || shows_a_node_with_gpus(context)) {
        return std::nullopt;
    }
    Finding finding = undeclared_gpus(symptom);
    finding.at.push_back({found, "detection fills in only what slurm.conf declares"});
    return finding;
}

/// slurmd counts, for each line of gres.conf, the GPUs that slurm.conf has no room for.
std::optional<Finding> cause_of_extra_gpus(const Context& context, const Symptom& symptom) {
    const GresConf& conf = *context.cluster.config.on_host(symptom.host).gres;
    const auto first = std::ranges::find_if(conf.lines, [](const GresLine& line) { return line.file.has_value(); });
    if (first == conf.lines.end() || shows_a_node_with_gpus(context)) {
        return std::nullopt;
    }
    const std::int64_t listed = first->count ? first->count->value : std::ssize(first->file->value.paths);
    if (parse_integer(symptom.subject) != listed || symptom.occurrences < std::ssize(conf.lines)) {
        return std::nullopt;
    }
    Finding finding = undeclared_gpus(symptom);
    finding.at.push_back({first->at, "listed here, to no effect"});
    return finding;
}

/// Without the node's line, the message still says what it declares.
std::optional<Finding> cause_in_gres_conf(const Context& context, const Symptom& symptom) {
    static const Pattern reported(R"(\((\d+) < \d+\))");
    const std::string node = symptom.nodes.empty() ? symptom.host : symptom.nodes.front();
    const GresConf& conf = *context.cluster.config.on_host(node).gres;
    std::vector<const GresLine*> lines = conf.lines_for(node);
    if (node.empty() && conf.lines.size() == 1) {
        lines = {&conf.lines.front()};
    }
    const auto detects = [](const GresLine* line) { return line->autodetect.has_value(); };
    if (shows_a_node_with_gpus(context) || conf.find("AutoDetect") != nullptr || std::ranges::any_of(lines, detects)) {
        return std::nullopt;
    }
    std::erase_if(lines, [](const GresLine* line) { return !line->name || line->name->value != "gpu"; });
    std::int64_t files = 0;
    for (const GresLine* line : lines) {
        files += line->file ? std::ssize(line->file->value.paths) : static_cast<int>(line->multiple_files.has_value());
    }
    if (lines.empty() || (files > 0 && parse_integer(reported.group_in(context.sources.text(symptom.at))) != files)) {
        return std::nullopt;
    }
    Finding finding =
        files == 0 ? likely_cause(symptom, RuleId::gpu_without_file,
                                  "a GPU with no File counts for nothing while AutoDetect is off",
                                  "name the device files with File=, or set AutoDetect")
                   : likely_cause(symptom, RuleId::gpu_count_mismatch,
                                  "gres.conf lists fewer GPUs than the node's Gres= declares, so the node drains",
                                  "make both agree with what nvidia-smi -L lists on the node");
    finding.at = {{lines.back()->at, files == 0 ? "no File" : "listed up to here"}};
    finding.predicts = {SymptomKind::gres_without_file, SymptomKind::gres_count_low, SymptomKind::registration_refused};
    return finding;
}

/// A listing of Slurm's GPU plugins shows what it was built with.
std::optional<Finding> cause_in_plugins(const Context& context, const Symptom& symptom) {
    static const Pattern generic(R"((gpu_generic\.so))");
    static const Pattern nvml(R"((gpu_nvml\.so))");
    static const Pattern setting(R"((?im)^[^#\n]*(AutoDetect=nvml))");
    using enum DocumentKind;
    const Span listing = find_in_documents(context.inputs, {system, output, unrecognised}, generic);
    const Span detector = find_in_documents(context.inputs, {gres_conf}, setting);
    if (!listing.has_source() || !detector.has_source() ||
        find_in_documents(context.inputs, {system, output, unrecognised}, nvml).has_source()) {
        return std::nullopt;
    }
    Finding finding = likely_cause(symptom, RuleId::autodetect_unavailable,
                                   "AutoDetect=nvml cannot work: this Slurm was built without its plugin",
                                   "install a Slurm that was built with the library, or give File= for each GPU");
    finding.at = {{detector, "finds no GPU"}, {listing, "no gpu_nvml.so beside it"}};
    finding.predicts = {SymptomKind::gres_without_file, SymptomKind::gres_count_low, SymptomKind::registration_refused};
    return finding;
}

/// The controller reads a node's Gres= when it starts.
std::optional<Finding> cause_in_running_controller(const Context& context, const Symptom& symptom) {
    const SlurmConf& conf = *context.cluster.config.controller.slurm;
    for (const ReportedNode& node : context.cluster.slurm.nodes) {
        const NodeLine* line = conf.node(node.name);
        if (line == nullptr || line->count_of("gpu") == 0 || !conf.has_gres_type("gpu") || !node.gres.is_absent() ||
            !node.state.value_or(node_in_service).takes_jobs()) {
            continue;
        }
        Finding finding = likely_cause(
            symptom, RuleId::config_out_of_sync,
            fmt::format("slurmctld is not running with this slurm.conf: it knows of no GPU on {}", node.name),
            "copy this slurm.conf to every host, then restart slurmctld and slurmd");
        finding.at = {{line->gres->at, "declared here"}, {node.gres.at(), "what the controller has"}};
        finding.predicts = {SymptomKind::configuration_unavailable, SymptomKind::invalid_gres,
                            SymptomKind::node_without_gres};
        return finding;
    }
    return std::nullopt;
}

std::optional<Finding> cause_of_missing_gpus(const Context& context, const Symptom& symptom) {
    static const Pattern no_gres_conf(
        R"((?i)((?:\w*(?:n't|not|never) (?:have|created?|written|write|made|make|use) (?:a |any |the )?|(?:is|have|has) no )`?gres\.conf|)"
        R"(gres\.conf`? (?:is |exists )?only (?:exists )?on the (?:head|master|controller|login)))");
    const Span told = find_in_documents(context.inputs, {DocumentKind::prose}, no_gres_conf);
    if (!told.has_source()) {
        const std::optional<Finding> finding = cause_in_plugins(context, symptom);
        return finding ? finding : cause_in_gres_conf(context, symptom);
    }
    Finding finding =
        likely_cause(symptom, RuleId::gres_conf_misses_node,
                     "the node has no gres.conf, so its GPUs have no device files and it reports none",
                     "give the node a gres.conf with AutoDetect=nvml, or with Name=gpu File=/dev/nvidia...");
    finding.at = {{told, "a GPU needs a device file, from File= or AutoDetect"}};
    finding.predicts = {SymptomKind::gres_without_file, SymptomKind::gres_count_low, SymptomKind::registration_refused};
    return finding;
}

std::optional<Finding> cause_of_unknown_key(const Context& /*context*/, const Symptom& symptom) {
    if (symptom.subject.empty() || !std::ranges::all_of(symptom.subject, is_letter)) {
        return std::nullopt;
    }
    const auto is_retired = [&](KeyScope scope) {
        const Key* const key = find_key(scope, symptom.subject);
        return key != nullptr && !key->known.contains(Release().series());
    };
    const bool was_removed = is_retired(KeyScope::slurm_conf) || is_retired(KeyScope::cgroup_conf);
    Finding finding =
        was_removed ? likely_cause(symptom, RuleId::removed_option,
                                   fmt::format("{} has been removed from Slurm, so the file that sets it is refused",
                                               symptom.subject),
                                   fmt::format("remove {} on every host", symptom.subject))
                    : likely_cause(symptom, RuleId::unknown_key,
                                   fmt::format("{} is not a key of the file that sets it, so the file is refused",
                                               symptom.subject),
                                   "correct its spelling, or move it to the file or the line that it belongs to");
    finding.certainty = Certainty::proven;
    finding.predicts.push_back(SymptomKind::daemon_failed);
    return finding;
}

/// A script that runs something is always simulated, so only commands, sentences and front ends are searched.
std::optional<Finding> cause_in_binding(const Context& context, const Symptom& symptom) {
    static const Pattern binding(
        R"((--(?:gpus-per-task[= ]|ntasks-per-gpu[= ]|(?:gpu-bind[= ]|tres-bind[= ]gres/gpu:)(?:per_task|single|closest|map_gpu))[\w:,]*))");
    static const Pattern parameter(R"((?m)^[^#\n]*?(\w*gpus[-_]per[-_]task["']? ?[=:] ?[1-9]))");
    Span option = find_in_documents(context.inputs, {DocumentKind::command, DocumentKind::prose}, binding);
    if (!option.has_source() &&
        !find_in_documents(context.inputs, {DocumentKind::front_end}, Pattern("(gpu.bind)")).has_source()) {
        option = find_in_documents(context.inputs, {DocumentKind::front_end}, parameter);
    }
    static const Pattern runs_something(R"((?m)^[ \t]*([^#\s]))");
    if (!option.has_source() ||
        find_in_documents(context.inputs, {DocumentKind::script}, runs_something).has_source()) {
        return std::nullopt;
    }
    // A lone task sees all that its job has, so a program that wants more has another trouble.
    const bool wants_more = symptom.kind == SymptomKind::too_few_gpus;
    static const Pattern one_task(R"(((?:--ntasks(?:-per-node)?[= ]|\s-n ?|tasks_per_node["']? ?[=:] ?)1)\b)");
    using enum DocumentKind;
    if (wants_more && find_in_documents(context.inputs, {command, prose, front_end}, one_task).has_source()) {
        return std::nullopt;
    }
    const std::string_view spelling = context.sources.text(option);
    const std::string_view habit = wants_more ? "expects to see more" : "seems to pick its device by local rank";
    Finding finding =
        symptom.kind == SymptomKind::peer_access_failed
            ? likely_cause(
                  symptom, RuleId::task_binding_breaks_ipc,
                  fmt::format(
                      "{} hides its neighbours' GPUs from each task, so NCCL and GPU-aware MPI cannot reach them",
                      spelling),
                  "add --gres-flags=allow-task-sharing (Slurm 23.11 and later), or use --gpu-bind=none")
            : likely_cause(symptom, RuleId::task_binding_hides_gpus,
                           fmt::format("{} shows each task only its own GPUs, counted from 0, and the program {}",
                                       spelling, habit),
                           "use --gpu-bind=none, or have the program use device 0");
    finding.at = {{option, "binds each task to its own GPUs"}};
    return finding;
}

std::optional<Finding> cause_of_waiting_step(const Context& context, const Symptom& symptom) {
    static const Pattern interactive_step(R"(\bsrun [^\n]*(--pty)\b)");
    using enum DocumentKind;
    const Span shell = find_in_documents(context.inputs, {command, prose}, interactive_step);
    if (!shell.has_source()) {
        return std::nullopt;
    }
    Finding finding =
        likely_cause(symptom, RuleId::step_blocked,
                     "the interactive shell is itself a step that holds the job's GPUs, so an srun typed in it waits",
                     "add --overlap to the inner srun, or open the session with salloc");
    finding.at = {{shell, "this step lasts as long as the shell"}};
    return finding;
}

Finding unconfined_jobs(const Symptom& symptom, std::string_view effect) {
    return likely_cause(symptom, RuleId::devices_not_constrained,
                        fmt::format("jobs are not confined to their GPUs, so {}", effect),
                        "set TaskPlugin=task/cgroup in slurm.conf and ConstrainDevices=yes in cgroup.conf");
}

std::optional<Finding> cause_of_foreign_gpus(const Context& context, const Symptom& symptom) {
    static const Pattern other_way_in(R"((?i)\b(ssh|docker|podman|shard|mps)\b)");
    using enum DocumentKind;
    if (context.cluster.config.common.cgroup->constrain_devices ||
        context.cluster.slurm.settings.find("ConstrainDevices") != nullptr ||
        find_in_documents(context.inputs, {prose, command, script}, other_way_in).has_source()) {
        return std::nullopt;
    }
    Finding finding = unconfined_jobs(symptom, "any job can use every GPU of its node");
    finding.predicts.insert(finding.predicts.end(), {SymptomKind::out_of_gpu_memory, SymptomKind::device_busy});
    finding.notes = {"to confirm, run: scontrol show config | grep -E 'TaskPlugin|ConstrainDevices'",
                     "CUDA programs keep to CUDA_VISIBLE_DEVICES all the same, and nvidia-smi does not"};
    return finding;
}

/// Without confinement Slurm names a GPU by its number on the node, and pyxis passes in that GPU alone, as number 0.
std::optional<Finding> cause_of_empty_container(const Context& context, const Symptom& symptom) {
    static const Pattern pyxis("(--container-(?:image|name))");
    static const Pattern gpus("(--gres[= ]gpu|--gpus)");
    using enum DocumentKind;
    const CgroupConf& conf = *context.cluster.config.common.cgroup;
    const Span image = find_in_documents(context.inputs, {command, script}, pyxis);
    const bool is_open = conf.constrain_devices ? !conf.constrain_devices->value : conf.is_complete();
    if (!is_open || !image.has_source() || !find_in_documents(context.inputs, {command, script}, gpus).has_source()) {
        return std::nullopt;
    }
    Finding finding =
        unconfined_jobs(symptom, "CUDA_VISIBLE_DEVICES has the node's number for a GPU that the container calls 0");
    finding.at = {{conf.settings.empty() ? conf.at : conf.settings.back().at, "no ConstrainDevices=yes in this file"},
                  {image, "numbers its GPUs anew"}};
    return finding;
}

}  // namespace

Finding likely_cause(const Symptom& symptom, RuleId rule, std::string message, std::string fix) {
    return {.rule = rule,
            .certainty = Certainty::likely,
            .message = std::move(message),
            .at = {{symptom.at, "shown here"}},
            .predicts = {symptom.kind},
            .fix = Fix{.summary = std::move(fix)}};
}

std::optional<Finding> circumstantial_cause(const Context& context, const Symptom& symptom) {
    switch (symptom.kind) {
    case SymptomKind::config_refused: return cause_of_unknown_key(context, symptom);
    case SymptomKind::detected_gpus_ignored: return cause_of_ignored_gpus(context, symptom);
    case SymptomKind::gres_count_low:
    case SymptomKind::gres_without_file: return cause_of_missing_gpus(context, symptom);
    case SymptomKind::node_without_gres: return cause_of_null_gres(context, symptom);
    case SymptomKind::invalid_gres:
    case SymptomKind::configuration_unavailable: return cause_in_running_controller(context, symptom);
    case SymptomKind::gres_extra_ignored: return cause_of_extra_gpus(context, symptom);
    case SymptomKind::peer_access_failed:
    case SymptomKind::too_few_gpus:
    case SymptomKind::invalid_ordinal: return cause_in_binding(context, symptom);
    case SymptomKind::step_waits: return cause_of_waiting_step(context, symptom);
    case SymptomKind::no_gpu_visible: return cause_of_empty_container(context, symptom);
    case SymptomKind::foreign_gpus_visible: return cause_of_foreign_gpus(context, symptom);
    default: return std::nullopt;
    }
}

}  // namespace gresly
