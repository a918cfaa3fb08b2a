#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/diagnose/rules/requests/funnel_text.hpp"
#include "gresly/diagnose/rules/requests/gres_text.hpp"
#include "gresly/diagnose/rules/requests/nearest.hpp"
#include "gresly/diagnose/rules/requests/rules.hpp"
#include "gresly/model/slurm_values.hpp"
#include "gresly/simulate/assumed_nodes.hpp"

#include <fmt/core.h>

namespace gresly {
namespace {

bool is_gpu_option(const GivenOption& setting) {
    return setting.option == Option::gres || counts_gpus(setting.option);
}

std::string_view form_of(const GivenOption& setting) {
    return setting.option == Option::gres ? "gpu[:TYPE]:COUNT" : "[TYPE:]COUNT";
}

bool is_word_for_gpu(std::string_view word) {
    return equal_ignoring_case(word, "gpu") || equal_ignoring_case(word, "gpus");
}

/// "a100", "2080ti" or "1g.5gb", and not a garbled count such as "2x" or "2gpus".
bool may_be_type(std::string_view word) {
    const bool starts_with_model_number =
        std::ranges::count_if(word, is_letter) > 1 && !parse_gres_count(word) && !contains_ignoring_case(word, "gpu");
    return is_letter(word.front()) ? !is_word_for_gpu(word) && word != "gres"
                                   : is_digit(word.front()) && starts_with_model_number;
}

/// A GPU entry put together from whichever of its fields can be made out, in any order.
GresEntry rebuilt_entry(std::string_view text) {
    GresEntry entry{.name = "gpu", .count = "1"};
    std::string fields(text);
    std::ranges::replace_if(fields, [](char c) { return contains(":=/", {&c, 1}); }, ' ');
    for (const std::string_view word : split_words(fields)) {
        if (const auto count = parse_integer(without_prefix(word, "+")); count > 0 && count <= most_gpus_in_a_node) {
            entry.count = std::to_string(*count);
        } else if (may_be_type(word)) {
            entry.type = word;
        }
    }
    return entry;
}

std::vector<Amendment> rebuilt(const GivenOption& setting) {
    if (!is_gpu_option(setting) || contains(setting.value.text, "$")) {
        return {};
    }
    std::vector<std::string> entries;
    for (const std::string_view text : split(setting.value.text, ',')) {
        const bool is_other_resource =
            setting.option == Option::gres && contains(setting.value.text, ",") && !contains_ignoring_case(text, "gpu");
        entries.push_back(is_other_resource ? std::string(text) : value_of(setting.option, {rebuilt_entry(text)}));
    }
    std::erase(entries, "");
    return {{changing(setting, entries.empty() ? value_of(setting.option, {rebuilt_entry("")}) : join(entries, ","))}};
}

Finding malformed(const ExaminedJob& job, const GivenOption& setting, std::string_view problem) {
    Finding finding{.rule = RuleId::request_malformed,
                    .message = fmt::format("{} {}, so Slurm refuses the job", setting.spelling(), problem),
                    .at = {{setting.at, is_gpu_option(setting) ? fmt::format("the form is {}", form_of(setting))
                                                               : "not a value that it takes"}},
                    .predicts = {SymptomKind::invalid_gres, SymptomKind::invalid_option}};
    if (setting.origin == Origin::directive && contains(setting.value.text, "$")) {
        finding.message = fmt::format("sbatch expands no variables in #SBATCH lines, so it takes {} as it stands and "
                                      "refuses the job",
                                      setting.spelling());
        finding.fix = Fix{.summary = "write the value out, or give the option on sbatch's command line"};
    } else if (job.submission.is_from_front_end() &&
               (setting.value.text.empty() || setting.value.text.ends_with(':'))) {
        finding.notes.emplace_back("a form field or a variable that goes into it was probably empty");
    }
    return finding;
}

/// What is wrong with an entry that Slurm reads, but not as it is meant. Empty if nothing is.
std::string slip_in(const GivenOption& setting, const GresEntry& entry) {
    if (entry.name != "gpu") {
        const bool is_slip = is_word_for_gpu(entry.name) || parse_integer(entry.name);
        return is_slip ? fmt::format("names the resource \"{}\" and not gpu", entry.name) : "";
    }
    if (contains(entry.type, "$") || (entry.count.empty() && is_meant_as_count(entry.type))) {
        return fmt::format("has no count and is read as the type \"{}\"", entry.type);
    }
    if (counts_gpus(setting.option) && is_word_for_gpu(entry.type)) {
        return fmt::format("is read as the type \"{}\" (only --gres names the resource)", entry.type);
    }
    if (setting.option != Option::gpus && entry.type.empty() && entry.count.size() == 4 && entry.count[1] == '0' &&
        entry.count[3] == '0') {
        return fmt::format("asks for {} GPUs (the last field is the count)", entry.count);
    }
    if (!entry.count.empty() && !is_digit(entry.count.back()) && parse_gres_count(entry.count) > 0) {
        return fmt::format("asks for {} GPUs (a suffix multiplies the count)", *parse_gres_count(entry.count));
    }
    return "";
}

Finding gpus_not_in_gres_types(const ExaminedJob& job, const Refusal& refusal, Span request) {
    const Fact<std::vector<std::string>>& on_controller = job.cluster().gres.types;
    Finding finding{
        .rule = RuleId::grestypes_missing,
        .message = fmt::format("GresTypes does not list {}, so Slurm refuses every request for it", refusal.subject),
        .at = {{job.outcome.submit_host.types.at(), "needs " + refusal.subject}, {request, "asked for here"}},
        .predicts = {SymptomKind::invalid_gres},
        .fix = Fix{.summary = fmt::format("add {} to GresTypes in slurm.conf on every host", refusal.subject)}};
    if (std::ranges::count(on_controller.or_empty(), refusal.subject) > 0) {
        finding.rule = RuleId::submit_host_differs;
        const std::string host = job.submission.host.empty() ? "the submit host" : job.submission.host;
        finding.nodes.assign(job.submission.host.empty() ? 0 : 1, host);
        finding.message = fmt::format(
            "the slurm.conf on {} lacks GresTypes={}, so it refuses a request that the controller would accept", host,
            refusal.subject);
        finding.notes = {"gres.conf plays no part: sbatch never reads it"};
        finding.fix = Fix{.summary = fmt::format("give {} the controller's slurm.conf", host)};
        finding.then = "on a configless host, restart its slurmd or sackd, or run scontrol reconfigure";
    }
    return finding;
}

}  // namespace

std::optional<Finding> slip_in_gpu_option(const ExaminedJob& job) {
    for (const GivenOption& setting : job.request().settings) {
        for (const GresEntry& entry : setting.value.known ? entries_of(setting) : std::vector<GresEntry>()) {
            const std::string slip = slip_in(setting, entry);
            // A site can define any name and type.
            if (slip.empty() || (!job.outcome.admission.refusal && !job.outcome.nodes_are_assumed)) {
                continue;
            }
            Finding finding = malformed(job, setting, slip);
            finding.predicts.push_back(SymptomKind::configuration_unavailable);
            if (job.outcome.nodes_are_assumed) {
                finding.assume("the site has no resource or type of that name");
            }
            if (const auto cure = first_cure(job, {}, rebuilt(setting))) {
                finding.fix = job.fix(*cure);
            }
            return finding;
        }
    }
    return std::nullopt;
}

Finding malformed_value(const ExaminedJob& job, const Refusal& refusal) {
    const GivenOption& setting = refusal.settings.front();
    if (refusal.reason == RefusalReason::option_too_new) {
        return {.rule = RuleId::option_unreadable,
                .message =
                    fmt::format("this release of Slurm does not know {}, so it refuses the job", setting.spelling()),
                .at = {{setting.at, "a later release added this"}},
                .predicts = {SymptomKind::invalid_option},
                .fix = job.fix({dropping(setting)})};
    }
    Finding finding = malformed(job, setting, setting.value.text.empty() ? "has no value" : "is not valid");
    if (const auto cure = first_cure(job, refusal, rebuilt(setting))) {
        finding.fix = job.fix(*cure);
    }
    return finding;
}

Finding unknown_resource(const ExaminedJob& job, const Refusal& refusal) {
    const GivenOption& setting = refusal.settings.front();
    if (GresEntry{.name = refusal.subject}.is_on_gpu() ||
        std::ranges::count(job.cluster().gres.types.or_empty(), refusal.subject) > 0) {
        return gpus_not_in_gres_types(job, refusal, setting.at);
    }
    const std::vector<std::string>& known = job.outcome.submit_host.types.or_empty();
    Finding finding = malformed(job, setting,
                                fmt::format("names the resource \"{}\" and the cluster has {}", refusal.subject,
                                            known.empty() ? "none" : "only " + listed(known)));
    std::vector<Amendment> ways;
    if (const auto meant = nearest_word(refusal.subject, std::vector<std::string_view>(known.begin(), known.end()))) {
        ways.push_back({changing(setting, replace_all(setting.value.text, refusal.subject, *meant))});
    }
    if (std::ranges::count(gpu_types_in(job.cluster(), {}), refusal.subject) > 0) {
        std::ranges::move(rebuilt(setting), std::back_inserter(ways));
    }
    if (const auto cure = first_cure(job, refusal, ways)) {
        finding.fix = job.fix(*cure);
    }
    return finding;
}

}  // namespace gresly
