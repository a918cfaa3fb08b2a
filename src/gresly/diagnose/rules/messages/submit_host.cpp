#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/messages/evidence_search.hpp"
#include "gresly/diagnose/rules/messages/messages.hpp"
#include "gresly/read/paste/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {
namespace {

constexpr Rule submit_host_rule{.name = "submit-host-differs", .kind = "config-out-of-sync"};

std::string gpu_options_of(const Submission& job) {
    std::string options;
    for (const Option option : {Option::gres, Option::gpus, Option::gpus_per_node, Option::gpus_per_task}) {
        const GivenOption* const given = job.request.find(option);
        options += given == nullptr ? "" : given->spelling();
    }
    return options;
}

/// The same GPU options, accepted on another host.
Span accepted_elsewhere(const Symptom& refusal, std::span<const Submission> jobs) {
    for (const Submission& accepted : jobs) {
        const auto is_refused_twin = [&](const Submission& job) {
            const bool is_elsewhere =
                job.is_from_front_end() || (!job.host.empty() && !accepted.host.empty() && job.host != accepted.host);
            return job.reception != Reception::accepted && is_elsewhere &&
                   gpu_options_of(job) == gpu_options_of(accepted);
        };
        const bool is_same_host = !refusal.host.empty() && refusal.host == accepted.host;
        if (accepted.reception == Reception::accepted && !gpu_options_of(accepted).empty() && !is_same_host &&
            std::ranges::any_of(jobs, is_refused_twin)) {
            return accepted.at;
        }
    }
    return {};
}

/// A sentence that says that it works from a shell, in a text about a portal or another host.
Span said_to_work_elsewhere(const Inputs& inputs) {
    static const Pattern shell(
        R"((?i)\b((?:from|on|in|via|at|using|through) (?:the |a |an |our |any )?(?:\w+ )?)"
        R"((?:(?:login|head|master|submit|controller)[ -]?(?:node|host)s?|controller|command[ -]line|cli|)"
        R"(terminal|shell|ssh)|by hand|manually|directly)\b)");
    static const Pattern portal(
        R"((?i)(on ?demand|\bood|portal|jupyterhub|web ?(?:host|server|node|interface)|gateway|)"
        R"((?:other|second|new) (?:login|submit) (?:node|host)))");
    static const Pattern turn(R"((?i)\b(?:but|while|whereas|however|yet|although)\b|;)");
    using enum DocumentKind;
    if (!find_in_documents(inputs, {prose, output, command}, portal).has_source()) {
        return {};
    }
    for (const Document& document : inputs.documents) {
        const SourceView view = inputs.view(document);
        for (std::string_view rest : split_sentences(document.kind == prose ? view.text : "")) {
            while (!rest.empty()) {
                const auto next = turn.find(rest);
                const std::string_view clause = next ? std::string_view(rest.data(), (*next)[0].data()) : rest;
                if (const std::string_view place = shell.group_in(clause);
                    !place.empty() && claim_of(clause) == Claim::works) {
                    return view.span_of(place);
                }
                rest.remove_prefix(clause.size() + (next ? (*next)[0].size() : 0));
            }
        }
    }
    return {};
}

}  // namespace

void find_refusing_submit_host(const Context& context, const OpenSymptoms& open, std::span<const Submission> jobs,
                               Findings& findings) {
    const std::vector<const Symptom*> refusals = of_kind(open, SymptomKind::invalid_gres);
    if (refusals.empty()) {
        return;
    }
    const Symptom& refusal = *refusals.front();
    const Span accepted = accepted_elsewhere(refusal, jobs);
    const Span works = accepted.has_source() ? accepted : said_to_work_elsewhere(context.inputs);
    if (!works.has_source()) {
        return;
    }
    const std::string host = refusal.host.empty() ? "the host that refuses it" : refusal.host;
    findings.add(
        {.rule = submit_host_rule,
         .certainty = Certainty::likely,
         .message = fmt::format("the same GPU request is accepted from one host and refused from another, so {} has a "
                                "stale slurm.conf without GresTypes=gpu",
                                host),
         .at = {{refusal.at, "sbatch checks the request against its own host's slurm.conf"},
                {works, "here it is accepted"}},
         .predicts = {SymptomKind::invalid_gres},
         .notes = {"to confirm, run there: grep -i GresTypes /etc/slurm/slurm.conf /run/slurm/conf/slurm.conf",
                   "gres.conf plays no part: sbatch never reads it"},
         .fix = Fix{.summary = fmt::format("give {} the controller's slurm.conf", host)},
         .then = "on a configless host, restart its slurmd or sackd, or run scontrol reconfigure"});
}

}  // namespace gresly
