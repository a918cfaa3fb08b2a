#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/diagnose/rules/programs/rules.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

namespace gresly {
namespace {

/// Whether the same assignment gives another of the run's processes another value.
bool varies_in(const Run& run, const DeviceOverride& setting) {
    const auto differs = [&](const DeviceOverride& other) {
        return other.at == setting.at && other.value != setting.value;
    };
    return static_cast<bool>(
        find_process(run, [&](const Process& each) { return std::ranges::any_of(each.view.overrides, differs); }));
}

std::string assignment_text(const ExaminedScript& script, const Run& run, const DeviceOverride& setting) {
    if (setting.value && !varies_in(run, setting)) {
        return fmt::format("{}={}", setting.variable, *setting.value);
    }
    const std::string_view written = script.text(setting.at);
    if (!setting.value && written.starts_with('-') && !contains(written, "=")) {
        return fmt::format("{}, by dropping {},", written, setting.variable);
    }
    const bool is_quotable = setting.value && written.starts_with(setting.variable + "=") && !contains(written, "\n");
    return is_quotable ? std::string(written) : "changing " + setting.variable;
}

/// Whether the lists deal the GPUs of each node out among its processes: each to some, and none to all.
bool deals_out_gpus(const Run& run) {
    return std::ranges::all_of(run.nodes, [](const NodeRun& node) {
        std::set<int> seen;
        for (const RunMember& member : node.members) {
            const std::vector<int>& gpus = member.process->view.gpus.or_empty();
            if (gpus.size() >= node.gpus.size()) {
                return false;
            }
            seen.insert(gpus.begin(), gpus.end());
        }
        return std::ranges::equal(seen, node.gpus);
    });
}

/// Merely to drop such a list would show every process the same GPUs.
Fix dealing_by_slurm(const Run& run, const Process& process, const DeviceOverride& setting) {
    const NodeRun& node = run.nodes.front();
    const std::size_t each = process.view.gpus.or_empty().size();
    if (run.step == nullptr || each * static_cast<std::size_t>(node.tasks) != node.gpus.size()) {
        return {.summary =
                    fmt::format("pick each process's entry from the list that Slurm put in {}", setting.variable)};
    }
    return {.summary =
                fmt::format("ask with --gpus-per-task={}, and leave {} as Slurm sets it", each, setting.variable)};
}

/// Whether the list is made from Slurm's, and so moves with the job's GPUs.
bool follows_slurm(const ExaminedScript& script, const DeviceOverride& setting) {
    return std::ranges::any_of(setting.expansions, [&](Span at) {
        return contains(script.text(at), "VISIBLE_DEVICES") || contains(script.text(at), "_GPUS");
    });
}

/// A shell line that is put before the first command which may use a GPU.
Fix line_at_start(const ExaminedScript& script, std::string_view line) {
    Fix fix{.summary = fmt::format("{} before the program starts, inside each task if srun starts it", line)};
    const auto direct = std::ranges::find(script.runs, nullptr, &Run::step);
    if (direct != script.runs.end() && script.started.script.steps.empty() &&
        direct->first().command.source == script.started.submission.script) {
        fix.edits = {add_line_before(script.context.sources, direct->first().command, line)};
    }
    return fix;
}

}  // namespace

Fix removal_of(const ExaminedScript& script, const DeviceOverride& setting) {
    const SourceSet& sources = script.context.sources;
    const std::string_view line = trim(script.text(sources.line_of(setting.at)));
    const std::string_view statement = trim(without_prefix(line, "export "));
    const std::string_view written = script.text(setting.at);
    const std::string_view rest = trim(without_prefix(statement, written));
    const bool is_alone = statement.starts_with(written) && (rest.empty() || rest.starts_with('#'));
    Fix fix{.summary = fmt::format("leave {} as Slurm sets it", setting.variable)};
    if (is_alone || (contains(written, "=") && written.find_first_of("[ ") == std::string_view::npos)) {
        fix.edits = {is_alone ? remove_lines(sources, setting.at) : remove_word(sources, setting.at)};
    }
    return fix;
}

std::optional<Finding> devices_filtered_twice(const ExaminedScript& script, const Run& run) {
    const Culprit culprit = find_process(run, [](const Process& process) { return process.view.filtered_twice; });
    if (!culprit) {
        return std::nullopt;
    }
    const std::vector<DeviceOverride>& overrides = culprit.process->view.overrides;
    Finding finding{.rule = RuleId::vendor_env_conflict,
                    .message = fmt::format("ROCm applies {} to the GPUs that ROCR_VISIBLE_DEVICES leaves, so a process "
                                           "whose GPU is not number 0 is left with none",
                                           overrides.empty() || overrides.back().variable.starts_with("ROCR")
                                               ? "CUDA_VISIBLE_DEVICES"
                                               : overrides.back().variable),
                    .predicts = {SymptomKind::no_gpu_visible, SymptomKind::invalid_ordinal,
                                 SymptomKind::vendor_variables_conflict}};
    if (overrides.empty()) {
        add_label(finding, culprit.process->command, "Slurm sets both variables for this");
        finding.fix = Fix{
            .summary = "unset CUDA_VISIBLE_DEVICES in each task, or have gres.conf give the GPUs Flags=amd_gpu_env"};
    } else {
        add_label(finding, overrides.back().at, "counts within the first list");
        add_label(finding, overrides.front().at, "the first list");
        finding.fix = removal_of(script, overrides.back());
    }
    const Confidence confidence =
        culprit.process->view.gpus.is_known() && !overrides.empty() ? Confidence::likely : Confidence::suspect;
    return script.judged(std::move(finding), culprit.process->is_doubtful ? Confidence::guess : confidence);
}

std::optional<Finding> vendor_variables_refused(const ExaminedScript& script) {
    const Symptom* symptom = script.saw({SymptomKind::vendor_variables_conflict});
    const auto clears_it = [](const Run& run) { return !run.first().view.has_rocr_list; };
    if (symptom == nullptr || script.runs.empty() || std::ranges::all_of(script.runs, clears_it)) {
        return std::nullopt;
    }
    Finding finding{.rule = RuleId::vendor_env_conflict,
                    .message =
                        "Slurm sets ROCR_VISIBLE_DEVICES beside CUDA_VISIBLE_DEVICES, and the program refuses to "
                        "start with both",
                    .predicts = {SymptomKind::vendor_variables_conflict},
                    .fix = line_at_start(script, "unset ROCR_VISIBLE_DEVICES")};
    finding.fix->summary += ", or have gres.conf name one vendor's variable, with Flags=nvidia_gpu_env or amd_gpu_env";
    const Process& process = script.runs.front().first();
    for (const DeviceOverride& setting : process.view.overrides) {
        add_label(finding, setting.at, "this is set as well");
    }
    add_label(finding, process.at, "finds both");
    return script.judged(std::move(finding), Confidence::guess);
}

std::optional<Finding> override_hides_gpus(const ExaminedScript& script, const Run& run) {
    const bool fails_on_ordinal = script.saw({SymptomKind::invalid_ordinal, SymptomKind::too_few_gpus}) != nullptr;
    const auto is_deprived = [&](const Process& process) {
        const GpuView& view = process.view;
        const Indexes lacks = process.lacks();
        const bool would_have_them = !lacks.empty() && std::cmp_less(lacks.back(), view.given.size());
        const bool may_lack = process.choice.by == DeviceChoice::By::unknown && fails_on_ordinal;
        return !view.overrides.empty() && view.gpus.has_value() && view.gpus.value().size() < view.given.size() &&
               (view.gpus.value().empty() || would_have_them || may_lack);
    };
    const Culprit culprit = find_process(run, is_deprived);
    if (!culprit) {
        return std::nullopt;
    }
    const Process& process = *culprit.process;
    const DeviceOverride& setting = process.view.overrides.back();
    const std::int64_t left = std::ssize(process.view.gpus.or_empty());
    Finding finding{.rule = RuleId::visible_devices_overridden,
                    .message = fmt::format("{} replaces Slurm's list and leaves {} {} of its {}",
                                           assignment_text(script, run, setting), program_text(process),
                                           left == 0 ? "none" : std::to_string(left),
                                           counted(std::ssize(process.view.given), "GPU")),
                    .at = {{setting.at, "Slurm has set this already"}},
                    .predicts = {SymptomKind::invalid_ordinal, SymptomKind::too_few_gpus},
                    .fix = removal_of(script, setting)};
    if (left == 0) {
        finding.predicts.push_back(SymptomKind::no_gpu_visible);
    }
    if (process.view.names_missing_gpu) {
        finding.notes.emplace_back("where devices are constrained, a process counts its own GPUs from 0");
    }
    Confidence confidence = script.confidence_in(run, process);
    if (left == 0 && process.view.names_missing_gpu && script.started.cluster.constrains_devices.is_unknown() &&
        !script.started.job.resources.exclusive) {
        finding.severity = Severity::warning;
        finding.message = fmt::format("{} replaces Slurm's list of {}, so {} gets none or, where devices are not "
                                      "constrained, may land on another job's",
                                      assignment_text(script, run, setting),
                                      counted(std::ssize(process.view.given), "GPU"), program_text(process));
        return script.judged(std::move(finding), std::max(Confidence::likely, script.confidence_in_layout(run)));
    }
    if (const Indexes lacks = process.lacks(); !lacks.empty()) {
        add_label(finding, process.choice.at, fmt::format("opens device {}", lacks.front()));
    } else {
        // An empty list keeps a program on the CPU on purpose.
        confidence =
            std::max(confidence, left == 0 && process.view.names_missing_gpu ? Confidence::likely : Confidence::guess);
    }
    return script.judged(std::move(finding), confidence);
}

/// The simulated job holds a node's first GPUs, where these lists happen to be right.
std::optional<Finding> override_from_other_numbering(const ExaminedScript& script, const Run& run) {
    for (const DeviceOverride& setting : run.first().view.overrides) {
        const auto is_made_from = [&](std::string_view name) {
            return std::ranges::any_of(setting.expansions, [&](Span at) { return contains(script.text(at), name); });
        };
        const bool copies_rocr = setting.variable != "ROCR_VISIBLE_DEVICES" && is_made_from("ROCR_VISIBLE") &&
                                 run.first().view.has_rocr_list;
        const bool counts_otherwise = is_made_from("SLURM_JOB_GPUS") || is_made_from("SLURM_STEP_GPUS") ||
                                      is_made_from("SLURM_ARRAY_TASK_ID") || setting.is_from_argument;
        if (!copies_rocr && !counts_otherwise) {
            continue;
        }
        Finding finding{
            .rule = copies_rocr ? RuleId::vendor_env_conflict : RuleId::visible_devices_overridden,
            .message = copies_rocr ? fmt::format("ROCm applies {} to the GPUs that ROCR_VISIBLE_DEVICES leaves, so a "
                                                 "copy of that list fits only a node's first GPUs",
                                                 setting.variable)
                                   : fmt::format("{} is set to numbers that do not count the job's own GPUs from 0, so "
                                                 "it can name a GPU that the job cannot reach",
                                                 setting.variable),
            .at = {{setting.at, "Slurm has chosen the GPUs already"}},
            .predicts = {SymptomKind::no_gpu_visible, SymptomKind::invalid_ordinal, SymptomKind::too_few_gpus},
            .fix = removal_of(script, setting)};
        return script.judged(std::move(finding), Confidence::guess);
    }
    return std::nullopt;
}

std::optional<Finding> override_takes_foreign_gpus(const ExaminedScript& script, const Run& run) {
    const Fact<bool>& is_constrained = script.started.cluster.constrains_devices;
    const Culprit culprit = find_process(run, [&](const Process& process) {
        return !process.view.overrides.empty() && !process.view.gpus.or_empty().empty() &&
               process.choice.by != DeviceChoice::By::listing && !follows_slurm(script, process.view.overrides.back());
    });
    if (!culprit || is_constrained.or_false() || script.started.job.resources.exclusive || culprit.node->gpus.empty()) {
        return std::nullopt;
    }
    const Fact<std::vector<Device>>& installed = script.started.cluster.kind_of(culprit.node->node).gpus;
    const auto grant = std::ranges::find(script.job_nodes(), culprit.node->node, &NodeGrant::node);
    const bool has_others = installed.or_empty().size() > grant->gpus.size();
    if (!has_others && installed.is_known()) {
        return std::nullopt;
    }
    const DeviceOverride& setting = culprit.process->view.overrides.back();
    const bool is_open = is_constrained.is_known() || is_constrained.is_absent();
    Finding finding{.rule = RuleId::visible_devices_overridden,
                    .severity = Severity::warning,
                    .message =
                        fmt::format("{} replaces the GPUs that Slurm chose, and {} devices are not constrained the "
                                    "program can land on another job's",
                                    assignment_text(script, run, setting), is_open ? "as" : "if"),
                    .at = {{setting.at, "Slurm has set this already"}},
                    .predicts = {SymptomKind::device_busy, SymptomKind::wrong_gpu_model,
                                 SymptomKind::foreign_gpus_visible, SymptomKind::gpus_idle},
                    .fix = removal_of(script, setting)};
    if (is_open || script.saw_crowded_memory() || script.saw({SymptomKind::foreign_gpus_visible}) != nullptr) {
        finding.predicts.push_back(SymptomKind::out_of_gpu_memory);
        add_label(finding, is_constrained.at(), "nothing keeps a job to its own GPUs");
    }
    Confidence confidence = is_open && has_others ? Confidence::likely : Confidence::suspect;
    if (deals_out_gpus(run)) {
        // Sites that constrain devices or give whole nodes teach this very line.
        confidence = is_open ? confidence : Confidence::guess;
        finding.fix = dealing_by_slurm(run, *culprit.process, setting);
    }
    return script.judged(std::move(finding), culprit.process->is_doubtful ? Confidence::guess : confidence);
}

}  // namespace gresly
