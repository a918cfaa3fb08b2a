#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/diagnose/rules/requests/gres_text.hpp"
#include "gresly/diagnose/rules/requests/nearest.hpp"
#include "gresly/diagnose/rules/requests/rules.hpp"

#include <fmt/core.h>

namespace gresly {
namespace {

std::string all_spellings(const Refusal& refusal) {
    std::vector<std::string> spellings;
    spellings.reserve(refusal.settings.size());
    for (const GivenOption& setting : refusal.settings) {
        spellings.push_back(setting.spelling());
    }
    return listed(spellings);
}

std::string conflict_in(const Refusal& refusal) {
    const std::string options = all_spellings(refusal);
    switch (refusal.reason) {
    case RefusalReason::gpus_with_shares:
        return options + (refusal.settings.back().option == Option::gpu_freq
                              ? ": a job with MPS may not set the clock of its GPU"
                              : ": a job has whole GPUs or shares of one, never both");
    case RefusalReason::gpu_counts_out_of_order: return options + " give the job fewer GPUs in all than one part of it";
    case RefusalReason::fewer_gpus_than_nodes:
        return fmt::format("{} give {} to {}, and each node needs one", options, counted(refusal.limit, "GPU"),
                           counted(refusal.wanted, "node"));
    case RefusalReason::gpus_not_a_multiple:
        return fmt::format("{} do not divide: {} is not a multiple of {}", options, refusal.wanted, refusal.limit);
    case RefusalReason::node_count_conflict:
        return fmt::format("{} disagree: the GPU counts make {}, not {}", options, counted(refusal.wanted, "node"),
                           refusal.limit);
    case RefusalReason::task_count_conflict:
        return fmt::format("{} disagree: the GPU counts make {}, not {}", options, counted(refusal.wanted, "task"),
                           refusal.limit);
    case RefusalReason::gpus_per_task_without_tasks: return options + " needs a number of tasks";
    case RefusalReason::gpus_per_socket_without_sockets: return options + " needs --sockets-per-node";
    case RefusalReason::per_gpu_without_gpus: return options + " counts by the GPU, and the job asks for none";
    case RefusalReason::more_nodes_listed_than_asked:
        return fmt::format("{} disagree: the list has {}, not {}", options, counted(refusal.wanted, "node"),
                           refusal.limit);
    default: return options + " exclude each other";
    }
}

/// Changes that keep every option. They come after the removal of a second GPU count, which is the commoner slip.
std::vector<Amendment> agreeing_counts(const Request& request, const ResourceRequest& resources,
                                       const Refusal& refusal) {
    const auto set = [&](std::string_view name, std::int64_t count) {
        return Amendment{setting_in(request, name, std::to_string(count))};
    };
    const auto total_gpus = [&](std::int64_t count) {
        const GivenOption* gpus = request.find(Option::gpus);
        std::vector<GresEntry> entries = gpus == nullptr ? std::vector<GresEntry>() : entries_of(*gpus);
        entries.resize(1);
        entries.front().count = std::to_string(count);
        return Amendment{setting_in(request, "gpus", value_of(Option::gpus, entries))};
    };
    switch (refusal.reason) {
    case RefusalReason::fewer_gpus_than_nodes: return {total_gpus(refusal.wanted)};
    case RefusalReason::gpus_per_task_without_tasks:
        return {set("ntasks", std::max(resources.tasks_per_node, 1)), set("nodes", 1)};
    case RefusalReason::gpus_per_socket_without_sockets: return {set("sockets-per-node", 1)};
    case RefusalReason::per_gpu_without_gpus: return {{setting_in(request, "gpus-per-node", "1")}};
    case RefusalReason::more_nodes_listed_than_asked: return {set("nodes", refusal.wanted)};
    default: return {};
    }
}

std::vector<Amendment> ways_to_agree(const ExaminedJob& job, const Refusal& refusal) {
    std::vector<Amendment> ways;
    if (const auto total = std::ranges::find(refusal.settings, Option::gpus, &GivenOption::option);
        total != refusal.settings.end()) {
        ways.push_back({dropping(*total)});
    }
    // What the user wrote counts for more than what Dask adds by itself.
    for (const GivenOption& setting : refusal.settings) {
        if (is_written_by_dask(setting, job.submission)) {
            ways.push_back({dropping(setting)});
        }
    }
    std::ranges::move(agreeing_counts(job.request(), job.resources(), refusal), std::back_inserter(ways));
    for (const GivenOption& setting : refusal.settings) {
        ways.push_back({dropping(setting)});
    }
    return ways;
}

/// Points first at the option that the fix changes.
void label_settings(const ExaminedJob& job, const Refusal& refusal, const std::optional<Amendment>& cure,
                    Finding& finding) {
    std::vector<GivenOption> settings = refusal.settings;
    if (cure && cure->front().from) {
        const auto changed = std::ranges::find(settings, cure->front().from->name, &GivenOption::name);
        std::rotate(settings.begin(), changed == settings.end() ? settings.begin() : changed, settings.end());
    }
    for (const GivenOption& setting : settings) {
        const char* const first_label = settings.size() > 1 ? "this option" : "cannot stand alone";
        finding.at.push_back({setting.at, finding.at.empty() ? first_label : "does not go with this one"});
    }
    if (finding.at.empty()) {
        finding.at.push_back({job.submission.at, ""});
    }
}

std::string first_type_in(const GivenOption& setting) {
    const std::vector<GresEntry> entries = entries_of(setting);
    const auto typed = std::ranges::find_if(entries, [](const GresEntry& entry) { return !entry.type.empty(); });
    return typed == entries.end() ? "" : typed->type;
}

std::int64_t gpus_granted(const JobOutcome& outcome) {
    std::int64_t count = 0;
    for (const NodeGrant& grant : outcome.admission.job.allocation.nodes) {
        count += std::ssize(grant.gpus);
    }
    return count;
}

std::vector<Amendment> in_older_terms(const ExaminedJob& job, const GivenOption& setting) {
    std::vector<GresEntry> entries = entries_of(setting);
    const ResourceRequest& resources = job.resources();
    const int nodes = std::max(resources.min_nodes, 1);
    if (entries.size() != 1 || setting.option == Option::gres || job.request().has(Option::gres)) {
        return {{dropping(setting)}};
    }
    std::int64_t count = parse_integer(entries.front().count).value_or(1);
    if (setting.option == Option::gpus) {
        count = (count + nodes - 1) / nodes;
    } else if (setting.option == Option::gpus_per_task) {
        count *= std::max({resources.tasks_per_node, (resources.tasks + nodes - 1) / nodes, 1});
    }
    entries.front().count = std::to_string(count);
    return {{replacing(setting, "gres", value_of(Option::gres, entries))}};
}

}  // namespace

Finding conflicting_options(const ExaminedJob& job, const Refusal& refusal) {
    Finding finding{.rule = RuleId::option_conflict,
                    .message = conflict_in(refusal) + ", so Slurm refuses the job",
                    .predicts = {SymptomKind::inconsistent_request}};
    if (refusal.settings.size() > 1) {
        finding.predicts.push_back(SymptomKind::options_conflict);
    }
    if (refusal.reason != RefusalReason::options_conflict) {
        finding.predicts.push_back(SymptomKind::invalid_gres);
    }
    const auto cure = first_cure(job, refusal, ways_to_agree(job, refusal));
    label_settings(job, refusal, cure, finding);
    if (cure) {
        finding.fix = job.fix(*cure);
    }
    return finding;
}

Finding typed_with_untyped(const ExaminedJob& job, const Refusal& refusal) {
    const GivenOption& untyped = refusal.settings.front();
    const GivenOption& typed = refusal.settings.back();
    Finding finding{.rule = RuleId::typed_untyped_mix,
                    .message = fmt::format("{} asks for GPUs both with and without a type, so Slurm refuses the job",
                                           typed.spelling()),
                    .at = {{untyped.at, "no type"}},
                    .predicts = {SymptomKind::typed_and_untyped, SymptomKind::invalid_gres}};
    std::vector<GresEntry> entries = entries_of(untyped);
    const auto lacks_type = [](const GresEntry& entry) { return entry.is_on_gpu() && entry.type.empty(); };
    std::vector<Amendment> ways;
    if (untyped.name == typed.name) {
        std::erase_if(entries, lacks_type);
        ways = {{changing(untyped, value_of(untyped.option, entries))}};
    } else {
        finding.message = fmt::format("{} asks for any GPU and {} for one type, and Slurm refuses a job that does both",
                                      untyped.spelling(), typed.spelling());
        finding.at.push_back({typed.at, "with a type"});
        for (GresEntry& entry : entries) {
            entry.type = lacks_type(entry) ? first_type_in(typed) : entry.type;
        }
        ways = {{dropping(untyped)}, {changing(untyped, value_of(untyped.option, entries))}};
        // Dropping it is right only if it says nothing that the other does not.
        const bool says_more = entries.size() > 1 || untyped.option == Option::gpus_per_task ||
                               gpus_granted(job.attempt(ways.back())) > gpus_granted(job.attempt(ways.front()));
        if (says_more) {
            std::swap(ways.front(), ways.back());
        }
    }
    if (const auto cure = first_cure(job, refusal, ways)) {
        finding.fix = job.fix(*cure);
    }
    return finding;
}

Finding unsupported_by_select_plugin(const ExaminedJob& job, const Refusal& refusal) {
    const GivenOption* setting = refusal.settings.empty() ? gpu_setting_of(job.request()) : &refusal.settings.front();
    Finding finding{.rule = RuleId::select_plugin_unsupported,
                    .message = fmt::format("{} needs select/cons_tres and the cluster runs another plugin, so Slurm "
                                           "refuses the job",
                                           setting == nullptr ? "a GPU option" : setting->spelling()),
                    .at = {{setting == nullptr ? job.submission.at : setting->at, "needs select/cons_tres"}},
                    .predicts = {SymptomKind::select_plugin_unsupported, SymptomKind::invalid_gres},
                    .then = "or have the cluster set SelectType=select/cons_tres"};
    if (refusal.limit_at.has_source()) {
        finding.at.push_back({refusal.limit_at, "the plugin is chosen here"});
    }
    const auto cure = setting == nullptr ? std::nullopt : first_cure(job, refusal, in_older_terms(job, *setting));
    finding.fix = cure ? job.fix(*cure) : Fix{.summary = "ask with --gres, --cpus-per-task and --mem alone"};
    return finding;
}

}  // namespace gresly
