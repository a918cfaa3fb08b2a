#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/requests/gres_text.hpp"
#include "gresly/diagnose/rules/requests/old_command.hpp"
#include "gresly/diagnose/rules/requests/rules.hpp"
#include "gresly/evidence/mentioned_options.hpp"

#include <array>
#include <fmt/core.h>

// Refusals that a message shows and the engine cannot reproduce, for want of the cluster's configuration.
namespace gresly {
namespace {

constexpr std::int64_t most_gpus_of_usual_nodes = 8;

Finding blaming(const GivenOption& setting, const Symptom& symptom, RuleId rule, std::string message,
                std::string advice) {
    return {.rule = rule,
            .certainty = Certainty::likely,
            .message = std::move(message),
            .at = {{setting.at, "asked for here"}},
            .predicts = {symptom.kind},
            .fix = Fix{.summary = std::move(advice)}};
}

std::optional<Finding> limit_shown(const ExaminedJob& job, const Symptom& symptom) {
    const std::string_view words = job.context.sources.text(symptom.at);
    const bool of_time = contains_ignoring_case(words, "time");
    const GivenOption* setting = job.request().find(of_time ? Option::time : Option::nodes);
    if (setting == nullptr || (!of_time && !contains_ignoring_case(words, "node"))) {
        return std::nullopt;
    }
    return blaming(*setting, symptom, RuleId::partition_limit_exceeded,
                   fmt::format("{} is outside the partition's limit, so the job never starts", setting->spelling()),
                   fmt::format("keep within the {} that `scontrol show partition` gives, or use another partition",
                               of_time ? "MaxTime" : "MinNodes and MaxNodes"));
}

std::optional<Finding> plugin_shown(const ExaminedJob& job) {
    for (const Option option :
         {Option::gpus, Option::gpus_per_task, Option::gpus_per_socket, Option::cpus_per_gpu, Option::mem_per_gpu}) {
        if (const GivenOption* setting = job.request().find(option)) {
            return unsupported_by_select_plugin(
                job, {.reason = RefusalReason::select_plugin_unsupported, .settings = {*setting}});
        }
    }
    return std::nullopt;
}

/// More GPUs on each node than a sentence says that it has, or than machines commonly have where that could be the
/// job's total.
std::optional<Finding> too_many_for_each_node(const ExaminedJob& job, const Symptom& symptom) {
    const GivenOption* setting = gpu_setting_of(job.request());
    const int nodes = std::max(job.resources().min_nodes, 1);
    const std::optional<Located<int>> told = mentioned_gpus_per_node(job.context.inputs);
    const auto is_too_many = [&](const GresRequest& gres) {
        const bool is_total = gres.per_node > most_gpus_of_usual_nodes && nodes > 1 && gres.per_node % nodes == 0;
        return gres.is_gpu() && (told ? gres.per_node > told->value : is_total);
    };
    const auto gres = std::ranges::find_if(job.resources().gres, is_too_many);
    if (setting == nullptr || gres == job.resources().gres.end()) {
        return std::nullopt;
    }
    Finding finding =
        blaming(*setting, symptom, RuleId::request_unsatisfiable,
                fmt::format("{} asks for {} GPUs on each node, {}", setting->spelling(), gres->per_node,
                            told ? fmt::format("and each has {}", told->value) : "which few machines have"),
                fmt::format("the count is for each node and not for the job: ask for {}",
                            told ? told->value : gres->per_node / nodes));
    if (told) {
        finding.at.push_back({told->at, "what the nodes have"});
    }
    return finding;
}

/// Slurm names what it cannot satisfy, though not how much there is.
std::optional<Finding> resource_named_by(const ExaminedJob& job, const Symptom& symptom) {
    constexpr auto options = std::to_array<std::pair<std::string_view, Option>>({
        {"memory", Option::mem},
        {"memory", Option::mem_per_cpu},
        {"memory", Option::mem_per_gpu},
        {"cpu", Option::cpus_per_task},
        {"cpu", Option::cpus_per_gpu},
        {"cpu", Option::ntasks_per_node},
        {"feature", Option::constraint},
        {"node name", Option::nodelist},
    });
    for (const auto& [subject, option] : options) {
        const GivenOption* setting = job.request().find(option);
        if (setting != nullptr && equal_ignoring_case(subject, symptom.subject)) {
            return blaming(
                *setting, symptom, RuleId::request_unsatisfiable,
                fmt::format("no node of the partition can meet {}, so Slurm refuses the job", setting->spelling()),
                "keep within what `sinfo -o '%P %N %c %m %f'` lists, or use another partition");
        }
    }
    return std::nullopt;
}

std::optional<Finding> missing_gpu_shown(const ExaminedJob& job, const Symptom& symptom) {
    const GivenOption* partition = job.request().find(Option::partition);
    if (gpu_setting_of(job.request()) != nullptr) {
        return std::nullopt;
    }
    // A site that names --gres may look for no other option.
    const bool wants_gres = contains(job.context.sources.text(symptom.at), "--gres");
    return Finding{
        .rule = RuleId::gpu_not_requested,
        .message = "the job asks for no GPU, and the site takes only jobs that do in this partition or QOS",
        .at = {{partition == nullptr ? job.submission.at : partition->at, "nothing here asks for a GPU"}},
        .predicts = {SymptomKind::gpu_required, SymptomKind::over_accounting_limit, SymptomKind::invalid_gres},
        .fix =
            job.fix({wants_gres && !job.request().has(Option::gres) ? setting_in(job.request(), "gres", "gpu:1")
                                                                    : setting_in(job.request(), "gpus-per-node", "1")}),
        .then = "or, if the job needs no GPU, use another partition"};
}

/// A site could name a resource so, and some releases take "gpu=2", so only the refusal shows the slip.
std::optional<Finding> slip_shown(const ExaminedJob& job, const Symptom& symptom) {
    static const Pattern slip(R"((?i)^(?:gpu(?::\w+)?=\d|(?:[a-z]{1,3}|tesla_?\w)\d{1,4}[a-z]?(?::\d+)?$))");
    const GivenOption* setting = job.request().find(Option::gres);
    if (setting == nullptr || !slip.occurs_in(setting->value.text)) {
        return std::nullopt;
    }
    return blaming(
        *setting, symptom, RuleId::request_malformed,
        fmt::format("{} does not have the form of a GPU request, so Slurm refuses the job", setting->spelling()),
        "write --gres=gpu[:TYPE]:COUNT");
}

/// Every release that gresly models has these options, so the command that does not know one is older.
std::optional<Finding> old_command_shown(const ExaminedJob& job, const Symptom& symptom) {
    const SourceSet& sources = job.context.sources;
    const std::optional<OldCommand> old = old_command_in(sources.text(sources.line_of(symptom.at)));
    if (!old) {
        return std::nullopt;
    }
    const GivenOption* setting = job.request().find(old->option);
    if (setting == nullptr) {
        return std::nullopt;
    }
    Finding finding = blaming(*setting, symptom, RuleId::option_unreadable, old->message, old->advice);
    if (job.context.saw(SymptomKind::gpu_required) != nullptr) {
        // It submits the job without the option.
        finding.predicts.insert(finding.predicts.end(), {SymptomKind::gpu_required, SymptomKind::invalid_gres});
    }
    return finding;
}

/// Slurm names the partition in one of its two messages.
bool may_be_refused_partition(const GivenOption& partition, std::span<const Symptom> symptoms) {
    const auto names_one = [](const Symptom& symptom) {
        return symptom.kind == SymptomKind::invalid_partition && !symptom.subject.empty();
    };
    const std::vector<std::string_view> asked = split(partition.value.text, ',');
    const auto names_it = [&](const Symptom& symptom) {
        return names_one(symptom) &&
               (symptom.subject == partition.value.text || std::ranges::count(asked, symptom.subject) > 0);
    };
    return !partition.value.known || std::ranges::none_of(symptoms, names_one) ||
           std::ranges::any_of(symptoms, names_it);
}

/// The options that decide where a job fits, and that `other` lacks or gives another value.
std::vector<const GivenOption*> sizes_not_in(const Request& request, const Request& other) {
    std::vector<const GivenOption*> differing;
    for (const GivenOption& setting : request.settings) {
        const GivenOption* same = other.find(setting.name);
        if (shapes_the_job(setting) && (same == nullptr || same->value.text != setting.value.text)) {
            differing.push_back(&setting);
        }
    }
    return differing;
}

}  // namespace

std::optional<Finding> refusal_shown_by_twin(const Submission& refused, const Submission& accepted,
                                             const Symptom& symptom, const SourceSet& sources) {
    const std::vector<const GivenOption*> own = sizes_not_in(refused.request, accepted.request);
    const std::vector<const GivenOption*> other = sizes_not_in(accepted.request, refused.request);
    if (own.size() > 1 || other.size() > 1 || gpu_setting_of(accepted.request) == nullptr) {
        return std::nullopt;
    }
    const GivenOption* gpus = gpu_setting_of(refused.request);
    const bool lacks_partition = own.empty() && !other.empty() && other.front()->option == Option::partition;
    const bool has_one_of_its_own = !own.empty() && (other.empty() || own.front()->name == other.front()->name);
    if (gpus == nullptr || (!lacks_partition && !has_one_of_its_own)) {
        return std::nullopt;
    }
    const GivenOption& culprit = lacks_partition ? *gpus : *own.front();
    Finding finding = blaming(
        culprit, symptom, RuleId::request_unsatisfiable,
        lacks_partition ? fmt::format("no node of the default partition can meet {}", culprit.spelling())
                        : fmt::format("no node can run the job with {}", culprit.spelling()),
        other.empty() ? "remove " + as_written(culprit, sources) : "use " + as_written(*other.front(), sources));
    finding.at.push_back(
        {other.empty() ? accepted.at : other.front()->at, "the one difference in a job that is accepted"});
    return finding;
}

std::optional<Finding> refusal_shown_by(const ExaminedJob& job, const Symptom& symptom) {
    const GivenOption* partition = job.request().find(Option::partition);
    const bool was_accepted = job.submission.result == SubmitResult::accepted;
    if (symptom.kind == SymptomKind::over_partition_limit && !job.cluster().complete) {
        return limit_shown(job, symptom);
    }
    if (symptom.kind == SymptomKind::select_plugin_unsupported && !was_accepted &&
        job.cluster().gres.select.is_unknown()) {
        return plugin_shown(job);
    }
    if (symptom.kind == SymptomKind::invalid_gres && !was_accepted) {
        return slip_shown(job, symptom);
    }
    if (symptom.kind == SymptomKind::invalid_option && !was_accepted) {
        return old_command_shown(job, symptom);
    }
    if (symptom.kind == SymptomKind::gpu_required) {
        return missing_gpu_shown(job, symptom);
    }
    if (symptom.kind == SymptomKind::configuration_unavailable && !symptom.subject.empty() && !was_accepted) {
        return resource_named_by(job, symptom);
    }
    if (was_accepted || !job.outcome.nodes_are_assumed) {
        return std::nullopt;
    }
    if (symptom.kind == SymptomKind::invalid_partition && partition != nullptr &&
        may_be_refused_partition(*partition, job.context.symptoms)) {
        return blaming(*partition, symptom, RuleId::request_unsatisfiable,
                       fmt::format("the cluster has no partition {}, so Slurm refuses the job", partition->value.text),
                       "name one of those that `sinfo -s` lists");
    }
    return symptom.kind == SymptomKind::configuration_unavailable ? too_many_for_each_node(job, symptom) : std::nullopt;
}

}  // namespace gresly
