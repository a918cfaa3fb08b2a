#include "gresly/diagnose/rules/programs/step_options.hpp"

#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/requests/gres_text.hpp"
#include "gresly/read/options/request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

namespace gresly {
namespace {

const GivenOption* first_option_of(const ExaminedScript& script, const StepOutcome* step,
                                   std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
        if (step != nullptr && is_own(step->request.find(name))) {
            return step->request.find(name);
        }
    }
    const auto* name = std::ranges::find_if(names, [&](std::string_view each) { return script.request().find(each); });
    return name == names.end() ? nullptr : script.request().find(*name);
}

bool has_own_shape(const StepOutcome& step) {
    return is_own(step.request.find(Option::ntasks)) || is_own(step.request.find(Option::nodes));
}

}  // namespace

bool binds_by_unseen_layout(const ExaminedScript& script, const Run& run) {
    return run.step != nullptr && run.step->step.binding && contains(run.step->step.binding->value.text, "closest") &&
           script.started.cluster_is_assumed && run.nodes.front().gpus.size() > 1 && run.nodes.front().tasks > 1;
}

bool is_own(const GivenOption* option) {
    return option != nullptr && option->origin == Origin::command_line;
}

const GivenOption* option_for(const ExaminedScript& script, const StepOutcome* step, std::string_view name) {
    return first_option_of(script, step, {name});
}

const GivenOption* task_option_for(const ExaminedScript& script, const StepOutcome* step) {
    return first_option_of(script, step, {"ntasks", "ntasks-per-node", "ntasks-per-gpu", "ntasks-per-socket"});
}

const GivenOption* gpu_option_for(const ExaminedScript& script, const StepOutcome* step) {
    const GivenOption* option =
        first_option_of(script, step, {"gpus-per-task", "gpus-per-node", "gres", "gpus", "gpus-per-socket"});
    return option == nullptr || asks_for_gpus(*option) ? option : gpu_setting_of(script.request());
}

const GivenOption& written_binding(const ExaminedScript& script, const Run& run, const GivenOption& binding) {
    const GivenOption* written =
        first_option_of(script, run.step, {binding.name, "gpu-bind", "gpus-per-task", "ntasks-per-gpu"});
    return written != nullptr ? *written : binding;
}

Fix fix_for(const ExaminedScript& script, const StepOutcome* step, const Amendment& amendment) {
    if (step == nullptr || script.request().command == SlurmCommand::srun) {
        return fix_from(amendment, script.started.submission, script.context.sources);
    }
    Amendment of_step;
    Amendment of_job;
    for (OptionChange change : amendment) {
        const GivenOption* in_job = change.from ? script.request().find(change.from->name) : nullptr;
        if (in_job != nullptr && (change.from->origin == Origin::variable || in_job->at == change.from->at)) {
            change.from = *in_job;
            of_job.push_back(std::move(change));
        } else if (!change.from && change.to->option == Option::ntasks_per_node && !has_own_shape(*step)) {
            // The job must hold CPUs where its tasks are to run.
            of_job.push_back(std::move(change));
        } else {
            of_step.push_back(std::move(change));
        }
    }
    const Submission srun{.form = SubmissionForm::command, .at = step->at};
    Fix result = fix_from(of_job, script.started.submission, script.context.sources);
    if (of_step.empty()) {
        return result;
    }
    const Fix on_srun = fix_from(of_step, srun, script.context.sources);
    const bool has_all_edits = !on_srun.edits.empty() && (of_job.empty() || !result.edits.empty());
    result.summary += (of_job.empty() ? "" : "; ") + on_srun.summary + " on the srun line";
    std::ranges::copy(on_srun.edits, std::back_inserter(result.edits));
    result.edits.resize(has_all_edits ? result.edits.size() : 0);
    return result;
}

void blame_inherited_total(const ExaminedScript& script, const StepOutcome& step, Finding& finding) {
    const GivenOption* each = step.request.find(Option::ntasks_per_node);
    const GivenOption* total = step.request.find(Option::ntasks);
    if (each == nullptr || total == nullptr || !is_own(each) || has_own_shape(step)) {
        return;
    }
    const std::int64_t meant = parse_integer(each->value.text).value_or(0) * std::ssize(script.job_nodes());
    if (meant > 0 && meant < parse_integer(total->value.text).value_or(0)) {
        finding.notes.push_back(
            fmt::format("srun inherits the job's {} tasks, and so ignores {}", total->value.text, each->spelling()));
        finding.fix = fix_for(script, &step, {{.to = make_option("ntasks", std::to_string(meant))}});
        finding.then.clear();
    }
}

std::string with_gpu_count(const GivenOption& option, std::int64_t count) {
    std::vector<GresEntry> entries = entries_of(option);
    for (GresEntry& entry : entries) {
        entry.count = entry.is_on_gpu() ? std::to_string(count) : entry.count;
    }
    return value_of(option.option, entries);
}

Amendment with_tasks_per_node(const ExaminedScript& script, const Run& run, int tasks) {
    Amendment result;
    const auto change = [&](std::string_view name, std::int64_t count) {
        const GivenOption* option = option_for(script, run.step, name);
        if (option != nullptr && option->value.text != std::to_string(count)) {
            result.push_back(changing(*option, std::to_string(count)));
        }
    };
    // A total alone may be spread unevenly, and a step cannot correct the spread of its job's CPUs.
    const GivenOption* total = option_for(script, run.step, "ntasks");
    if (total != nullptr && tasks > 1 && run.nodes.size() > 1 && script.request().has(Option::nodes) &&
        option_for(script, run.step, "ntasks-per-node") == nullptr &&
        option_for(script, run.step, "gpus-per-task") == nullptr &&
        option_for(script, run.step, "ntasks-per-gpu") == nullptr) {
        return {replacing(*total, "ntasks-per-node", std::to_string(tasks))};
    }
    change("ntasks", tasks * (run.step == nullptr ? std::ssize(script.job_nodes()) : std::ssize(run.nodes)));
    change("ntasks-per-node", tasks);
    if (const GivenOption* per_gpu = option_for(script, run.step, "ntasks-per-gpu")) {
        result.push_back(replacing(*per_gpu, "ntasks-per-node", std::to_string(tasks)));
    } else if (option_for(script, run.step, "ntasks-per-node") == nullptr && (result.empty() || run.nodes.size() > 1) &&
               (tasks > 1 || result.empty())) {
        result.push_back({.to = make_option("ntasks-per-node", std::to_string(tasks))});
    }
    if (const GivenOption* per_task = option_for(script, run.step, "gpus-per-task")) {
        result.push_back(
            replacing(*per_task, "gpus-per-node", with_gpu_count(*per_task, std::ssize(run.nodes.front().gpus))));
    }
    return result;
}

Amendment without_binding(const ExaminedScript& script, const Run& run) {
    if (const GivenOption* legacy = option_for(script, run.step, "accel-bind")) {
        return {dropping(*legacy)};
    }
    if (const GivenOption* binding = option_for(script, run.step, "gpu-bind")) {
        return {changing(*binding, "none")};
    }
    const GivenOption* per_task = option_for(script, run.step, "gpus-per-task");
    const auto is_other_count = [&](const GivenOption& option) { return asks_for_gpus(option) && &option != per_task; };
    // Another step may rely on the job's binding.
    const bool is_only_step = std::ranges::all_of(script.started.script.steps,
                                                  [&](const StepOutcome& step) { return step.at == run.step->at; });
    if (is_only_step && per_task != nullptr && per_task == script.request().find(Option::gpus_per_task)) {
        return {
            std::ranges::any_of(script.request().settings, is_other_count)
                ? dropping(*per_task)
                : replacing(*per_task, "gpus-per-node", with_gpu_count(*per_task, std::ssize(run.nodes.front().gpus)))};
    }
    return {{.to = make_option("gpu-bind", "none")}};
}

}  // namespace gresly
