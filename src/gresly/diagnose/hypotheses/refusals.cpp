#include "gresly/catalogue/symptoms.hpp"
#include "gresly/diagnose/hypotheses/hypothesis.hpp"
#include "gresly/diagnose/rules/config/copies.hpp"
#include "gresly/diagnose/rules/requests/amendment.hpp"
#include "gresly/diagnose/rules/requests/gres_text.hpp"
#include "gresly/engine/job/admit.hpp"
#include "gresly/read/options/request.hpp"
#include "gresly/simulate/assumed_nodes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {

namespace {

using GresTypes = Fact<std::vector<std::string>>;

/// A thread often shows the script that works, and names the option that breaks it only in a sentence.
void guess_at_told_options(const Context& context, std::span<const Submission> tries, Hypotheses& guesses) {
    const std::vector<GivenOption>& options = context.evidence.statements.options;
    Submission alone{.form = SubmissionForm::command, .partial = true, .pasted = true, .number = -1};
    for (const GivenOption& option : options) {
        alone.at = alone.at.has_source() ? alone.at : option.at;
        alone.request.set(option);
        for (Submission job : tries.empty() ? std::span(&alone, 1) : tries) {
            job.request.set(option);
            job.result = SubmitResult::unknown;
            guesses.push_back(
                {.assumption = fmt::format("the job that failed had {}, as the text says", option.spelling()),
                 .job = std::move(job)});
        }
    }
    for (Submission job : options.size() > 1 ? tries : tries.first(0)) {
        for (const GivenOption& option : options) {
            job.request.set(option);
        }
        guesses.push_back(
            {.assumption = "the job that failed had the options that the text names", .job = std::move(job)});
    }
}

std::string gpu_options_of(const Submission& job) {
    std::string options;
    for (const GivenOption& setting : job.request.settings) {
        options += asks_for_gpus(setting) ? setting.spelling() : "";
    }
    return options;
}

Span where_controller_has_gpus(const ClusterEvidence& cluster) {
    const SlurmConf& conf = *cluster.config.controller.slurm;
    if (conf.gres_types && conf.has_gres_type("gpu")) {
        return conf.gres_types->at;
    }
    if (const auto types = running_gres_types(cluster.slurm);
        types && std::ranges::count(types->value, "gpu", &Located<std::string>::value) > 0) {
        return types->at;
    }
    const auto node = std::ranges::find_if(
        cluster.slurm.nodes, [](const ReportedNode& each) { return count_shown(each.gres.or_empty(), "gpu") > 0; });
    return node == cluster.slurm.nodes.end() ? Span() : node->gres.at();
}

/// Only a copy that is known to be the host's own can rule it out.
bool host_is_shown_to_know_gpus(const Context& context, const std::string& host) {
    const SlurmConf& conf = *context.cluster.config.on_host(host).slurm;
    const Document* const copy = conf.has_gres_type("gpu") ? context.document_of(conf.gres_types->at) : nullptr;
    return copy != nullptr && !host.empty() && copy->host == host;
}

void guess_at_gres_types(const Context& context, const Symptom& symptom, std::vector<Submission> tries,
                         Hypotheses& guesses) {
    for (const Submission& job : tries) {
        guesses.push_back({.assumption = "GresTypes lists gpu and nothing else",
                           .job = job,
                           .cluster = [](Cluster& cluster, GresSupport& host) {
                               if (host.types.is_unknown()) {
                                   host.types = cluster.gres.types = GresTypes::known({"gpu"}, {});
                               }
                           }});
    }
    Label sign = where_it_works(context, symptom);
    if (!sign.at.has_source() && symptom.fields.refused_by == RefusedBy::command &&
        std::ranges::any_of(tries, [](const Submission& job) { return !job.guesses_counts; })) {
        sign = {where_controller_has_gpus(context.cluster), "the cluster itself knows GPUs"};
    }
    if (!sign.at.has_source() || host_is_shown_to_know_gpus(context, symptom.host)) {
        return;
    }
    std::erase_if(tries, [](const Submission& job) { return gpu_setting_of(job.request) == nullptr; });
    if (tries.empty()) {
        tries.push_back({.form = SubmissionForm::command,
                         .at = symptom.at,
                         .partial = true,
                         .host = symptom.host,
                         .number = symptom.job.value_or(-1)});
        tries.back().request.set(make_option("gres", "gpu:1", symptom.at));
    }
    const Span message = symptom.at;
    guesses.push_back({.assumption = "that host's slurm.conf is out of date; grep -i GresTypes /etc/slurm/slurm.conf "
                                     "/run/slurm/conf/slurm.conf there would confirm it",
                       .job = tries.front(),
                       .cluster =
                           [message](Cluster& cluster, GresSupport& host) {
                               const bool shows_stale_copy =
                                   !host.types.is_unknown() && std::ranges::count(host.types.or_empty(), "gpu") == 0;
                               host.types = shows_stale_copy ? host.types : GresTypes::absent(message);
                               cluster.gres.types = GresTypes::known({"gpu"}, {});
                           },
                       .sign = std::move(sign),
                       .reword =
                           [message, in_copy = place_for_setting(*context.cluster.config.on_host(symptom.host).slurm)](
                               Finding& finding) {
                               if (!finding.at.front().at.has_text() && in_copy.has_text()) {
                                   finding.at.front().at = in_copy;
                               }
                               finding.at.front().text =
                                   finding.at.front().at == message
                                       ? "the command checks the request against its own host's slurm.conf"
                                       : "this copy knows no GPUs";
                           }});
}

/// Puts nodes that are just large enough for a request in place of those that were made up.
ClusterGuess nodes_just_fitting(ResourceRequest fitting) {
    return [fitting = std::move(fitting)](Cluster& cluster, GresSupport&) {
        if (cluster.kinds.size() == 1 && cluster.kinds.front().gpus.is_assumed()) {
            cluster.kinds = {NodeKind{}};
            assume_the_unknown(cluster.kinds.front(), fitting, {});
            cluster.complete = true;
        }
    };
}

/// The options that decide where a job fits, and that `other` lacks or gives another value.
std::vector<GivenOption> sizes_not_in(const Request& request, const Request& other) {
    std::vector<GivenOption> differing;
    std::ranges::copy_if(request.settings, std::back_inserter(differing), [&](const GivenOption& setting) {
        const GivenOption* same = other.find(setting.name);
        return shapes_the_job(setting) && (same == nullptr || same->value.text != setting.value.text);
    });
    return differing;
}

// The analyzer loses track of a std::function that is built inside an aggregate.
// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks)
/// A job that differs in one option is accepted, so the nodes may fit that one and no more.
void guess_from_twin(const Context& context, const Submission& refused, const Submission& accepted,
                     Hypotheses& guesses) {
    const std::vector<GivenOption> own = sizes_not_in(refused.request, accepted.request);
    const std::vector<GivenOption> other = sizes_not_in(accepted.request, refused.request);
    const GivenOption* const gpus = gpu_setting_of(refused.request);
    if (own.size() + other.size() == 0 || own.size() > 1 || other.size() > 1 || gpus == nullptr ||
        (own.size() + other.size() == 2 && own[0].name != other[0].name)) {
        return;
    }
    const bool is_elsewhere = (own.empty() ? other : own).front().option == Option::partition;
    const GivenOption culprit = own.empty() ? *gpus : own.front();
    const std::string message = own.empty()
                                    ? fmt::format("no node of the default partition can meet {}", culprit.spelling())
                                    : fmt::format("no node can run the job with {}", culprit.spelling());
    const std::string fix = other.empty() ? "remove " + as_written(culprit, context.sources)
                                          : "use " + as_written(other.front(), context.sources);
    if (own.empty() && !is_elsewhere) {
        return;
    }
    guesses.push_back(
        {.assumption = "nothing else differs between the two tries",
         .job = refused,
         .cluster = nodes_just_fitting(is_elsewhere ? ResourceRequest()
                                                    : resource_request_of(accepted.request, context.release)),
         .sign = {other.empty() ? accepted.at : other.front().at, "the one difference in a job that is accepted"}});
    guesses.back().reword = [=](Finding& finding) {
        finding = {.rule = finding.rule,
                   .message = message,
                   .at = {{culprit.at, "asked for here"}},
                   .predicts = finding.predicts,
                   .explains = finding.explains,
                   .fix = Fix{.summary = fix}};
    };
}

void guess_from_told_size(const Context& context, const Submission& job, const Located<int>& each,
                          Hypotheses& guesses) {
    const GivenOption* const gpus = gpu_setting_of(job.request);
    ResourceRequest fitting = resource_request_of(job.request, context.release);
    const auto asked = std::ranges::find_if(fitting.gres, &GresRequest::is_gpu);
    if (gpus == nullptr || asked == fitting.gres.end() || asked->per_node <= each.value) {
        return;
    }
    const std::string message =
        fmt::format("{} asks for {} GPUs on each node, and each has {}", gpus->spelling(), asked->per_node, each.value);
    asked->per_node = each.value;
    guesses.push_back({.assumption = "the nodes are as the text says",
                       .job = job,
                       .cluster = nodes_just_fitting(std::move(fitting)),
                       .sign = {each.at, "what the nodes have"}});
    guesses.back().reword = [message](Finding& finding) { finding.message = message; };
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

}  // namespace

Label where_it_works(const Context& context, const Symptom& refusal) {
    const std::vector<Submission> tries = tries_behind(context, refusal);
    for (const Submission& accepted : context.evidence.jobs) {
        const auto is_refused_twin = [&](const Submission& job) {
            return (job.is_from_front_end() || job.host != accepted.host) &&
                   gpu_options_of(job) == gpu_options_of(accepted);
        };
        if (accepted.result == SubmitResult::accepted && !gpu_options_of(accepted).empty() &&
            (refusal.host.empty() || refusal.host != accepted.host) && std::ranges::any_of(tries, is_refused_twin)) {
            return {accepted.at, "here it is accepted"};
        }
    }
    return {context.evidence.statements.works_elsewhere, "here it is accepted"};
}

void guess_at_refusal(const Context& context, const Symptom& symptom, Hypotheses& guesses) {
    if (phase_of(symptom) != Phase::submission) {
        return;
    }
    const std::vector<Submission> tries = tries_behind(context, symptom);
    // The message of a typed command is that command's, with the options that it shows.
    if (!symptom.job || tries.front().partial) {
        guess_at_told_options(context, tries, guesses);
    }
    if (symptom.kind == SymptomKind::invalid_gres) {
        guess_at_gres_types(context, symptom, tries, guesses);
    }
    if (symptom.kind != SymptomKind::configuration_unavailable || !symptom.subject.empty()) {
        return;
    }
    for (const Submission& job : tries) {
        for (const Submission& other : context.evidence.jobs) {
            if (symptom.job && other.result == SubmitResult::accepted) {
                guess_from_twin(context, job, other, guesses);
            }
        }
        if (const std::optional<Located<int>>& each = context.evidence.statements.gpus_per_node) {
            guess_from_told_size(context, job, *each, guesses);
        }
    }
}

}  // namespace gresly
