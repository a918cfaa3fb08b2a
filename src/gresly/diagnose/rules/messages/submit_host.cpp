#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/messages/evidence_search.hpp"
#include "gresly/diagnose/rules/messages/messages.hpp"
#include "gresly/evidence/cluster.hpp"
#include "gresly/read/prose/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {
namespace {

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
            const bool is_elsewhere = job.is_from_front_end() || job.host != accepted.host;
            return job.result != SubmitResult::accepted && is_elsewhere &&
                   gpu_options_of(job) == gpu_options_of(accepted);
        };
        const bool is_same_host = !refusal.host.empty() && refusal.host == accepted.host;
        if (accepted.result == SubmitResult::accepted && !gpu_options_of(accepted).empty() && !is_same_host &&
            std::ranges::any_of(jobs, is_refused_twin)) {
            return accepted.at;
        }
    }
    return {};
}

/// Whether a clause says that jobs go through, in so many words or as a matter of course.
bool tells_of_success(std::string_view clause) {
    static const Pattern succeeds(
        R"((?i)\b(?:(?:can|able to) (?:submit|run|request|get|use|do)|Submitted batch job|gets? (?:a|the) (?:shell|GPU)|)"
        R"(every day|daily|all the time|normally|as expected|go(?:es)? through|jobs? (?:runs?|ran|starts?))\b)");
    static const Pattern doubt(R"((?i)\b(?:neither|nor|not|cannot|never|invalid|you)\b|n't|\?)");
    static const Pattern other_jobs(R"((?i)\b(?:CPU(?:[ -]only)? jobs?|non-GPU|without (?:a |the )?\W*(?:GPU|gres)))");
    static const Pattern untried(
        R"((?i)\b(?:whether|if it|(?:n't|not) (?:yet )?(?:tr(?:y|ied)|test(?:ed)?|sure)|should|would)\b|\?)");
    const Claim claim = claim_of(clause);
    return !other_jobs.occurs_in(clause) && !untried.occurs_in(clause) &&
           (claim == Claim::works || (claim == Claim::none && succeeds.occurs_in(clause) && !doubt.occurs_in(clause)));
}

/// A sentence that says that it works from a shell, in a text about a portal or another host.
Span said_to_work_elsewhere(const Inputs& inputs, std::span<const Submission> jobs) {
    static const Pattern shell(
        R"((?i)\b((?:from|on|in|via|at|using|through|to|into|over|by) (?:(?:one|any|either) of )?(?:the |a |an |our |any |my )?(?:\w+ )?)"
        R"((?:(?:login|head|master|submit|controller)[ -]?(?:node|host|server)s?|controller|command[ -]line|cli|)"
        R"(login[\w-]*\d|terminal|shell|ssh)|by hand|manually|directly|outside (?:of )?(?:open )?(?:ondemand|OOD))\b)");
    static const Pattern portal(
        R"((?i)(on ?demand|\bood|portal|dashboard|jupyter|interactive (?:app|desktop)|submit\.yml|gateway|)"
        R"(web ?(?:host|server|node|interface|ui)|(?:other|second|new|one of(?: \w+){1,2}) (?:login|submit) (?:node|host)))");
    static const Pattern turn(R"((?i)\b(?:but|while|whereas|however|yet|although|though|it is only|except)\b|;)");
    using enum DocumentKind;
    if (!find_in_documents(inputs, {prose, output, command}, portal).has_source() &&
        std::ranges::none_of(jobs, &Submission::is_from_front_end)) {
        return {};
    }
    for (const Document& document : inputs.documents) {
        const SourceView view = inputs.view(document);
        for (std::string_view rest : split_sentences(document.kind == prose ? view.text : "")) {
            while (!rest.empty()) {
                const auto next = turn.find(rest);
                const std::string_view clause = next ? text_before(rest, (*next)[0]) : rest;
                if (const std::string_view place = shell.group_in(clause); !place.empty() && tells_of_success(clause)) {
                    return view.span_of(place);
                }
                rest.remove_prefix(clause.size() + (next ? (*next)[0].size() : 0));
            }
        }
    }
    return {};
}

/// Where the evidence shows that the controller knows GPUs.
Span controller_has_gpus(const ClusterEvidence& cluster) {
    const SlurmConf& conf = *cluster.config.controller.slurm;
    if (conf.gres_types && conf.has_gres_type("gpu")) {
        return conf.gres_types->at;
    }
    if (const auto* const types = cluster.slurm.settings.find("GresTypes");
        types != nullptr && contains(types->value, "gpu")) {
        return types->at;
    }
    const auto has_gpus = [](const ReportedNode& node) { return count_shown(node.gres.or_empty(), "gpu") > 0; };
    const auto node = std::ranges::find_if(cluster.slurm.nodes, has_gpus);
    return node == cluster.slurm.nodes.end() ? Span() : node->gres.at();
}

/// The controller's refusal has "Batch job submission failed" or the like before it.
bool is_from_the_command(const Context& context, const Symptom& refusal) {
    static const Pattern by_the_command("(?:sbatch|srun|salloc): error: Invalid (?:generic|Trackable)");
    return by_the_command.occurs_in(context.sources.text(context.sources.line_of(refusal.at)));
}

/// The command refused, by itself, a request that is seen in full and asks for nothing but GPUs.
bool refuses_sound_request(const Context& context, const Symptom& refusal, std::span<const Submission> jobs) {
    static const Pattern only_gpus(R"(^--(?:gres=gpu(?::[\w.-]+)?:\d+|gres=gpu|gpus[\w-]*=[\w.:-]+)$)");
    const auto is_sound = [](const Submission& job) {
        return job.result != SubmitResult::accepted && !job.guesses_counts && only_gpus.occurs_in(gpu_options_of(job));
    };
    const auto own = context.cluster.config.hosts.find(refusal.host);
    const Document* const copy = own == context.cluster.config.hosts.end() || !own->second.slurm->gres_types
                                     ? nullptr
                                     : context.inputs.document_of(own->second.slurm->gres_types->at);
    return is_from_the_command(context, refusal) && std::ranges::any_of(jobs, is_sound) &&
           (copy == nullptr || copy->host != refusal.host);
}

}  // namespace

void find_refusing_submit_host(const Context& context, const OpenSymptoms& open, std::span<const Submission> jobs,
                               Findings& findings) {
    const auto blames_cluster = [](const Finding& finding) {
        return finding.rule == RuleId::grestypes_missing || finding.rule == RuleId::node_gres_undeclared;
    };
    const Symptom* const seen = context.saw(SymptomKind::invalid_gres);
    if (seen == nullptr) {
        return;
    }
    const std::vector<const Symptom*> refusals = of_kind(open, SymptomKind::invalid_gres);
    const Symptom& refusal = refusals.empty() ? *seen : *refusals.front();
    // If the request is accepted elsewhere, a slurm.conf that lacks the GPUs is the stale copy and not the cluster's.
    const auto stale = std::ranges::find_if(findings.list, [&](const Finding& finding) {
        return blames_cluster(finding) && std::ranges::count(finding.explains, refusal.at) > 0;
    });
    if (refusals.empty() && (stale == findings.list.end() || !is_from_the_command(context, refusal))) {
        return;
    }
    Label sound{accepted_elsewhere(refusal, jobs), "here it is accepted"};
    sound.at = sound.at.has_source() ? sound.at : said_to_work_elsewhere(context.inputs, jobs);
    if (!sound.at.has_source() && !refusals.empty() && refuses_sound_request(context, refusal, jobs)) {
        sound = {controller_has_gpus(context.cluster), "the cluster itself knows GPUs"};
    }
    if (!sound.at.has_source()) {
        return;
    }
    const std::string host = refusal.host.empty() ? "the submit host" : refusal.host;
    Finding finding{
        .rule = RuleId::submit_host_differs,
        .certainty = Certainty::likely,
        .message =
            fmt::format("{} reads a stale slurm.conf without GresTypes=gpu, so it refuses a GPU request that the "
                        "cluster accepts from elsewhere",
                        host),
        .at = {{refusal.at, "the command checks the request against its own host's slurm.conf"}, std::move(sound)},
        .predicts = {SymptomKind::invalid_gres},
        .notes = {"to confirm, run there: grep -i GresTypes /etc/slurm/slurm.conf /run/slurm/conf/slurm.conf",
                  "gres.conf plays no part: sbatch never reads it"},
        .fix = Fix{.summary = fmt::format("give {} the controller's slurm.conf", host)},
        .then = "on a configless host, restart its slurmd or sackd, or run scontrol reconfigure"};
    if (std::ranges::any_of(jobs, &Submission::guesses_counts)) {
        finding.notes.emplace_back("an empty form field gives the same message; the portal's error.log shows the "
                                   "options that it sent, on its execve line");
    }
    if (refusals.empty()) {
        finding.at.insert(finding.at.begin(), {stale->at.front().at, "this copy knows no GPUs"});
        std::erase_if(findings.list, blames_cluster);
    }
    findings.add(std::move(finding));
}

}  // namespace gresly
