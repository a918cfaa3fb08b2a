#include "gresly/diagnose/rules/messages/messages.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/diagnose/symptom_links.hpp"
#include "gresly/evidence/cluster.hpp"
#include "gresly/evidence/submissions.hpp"
#include "gresly/read/paste/clean.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace gresly {
namespace {

void link_all(const Context& context, Findings& findings) {
    for (Finding& finding : findings.list) {
        link_symptoms(finding, context.symptoms);
    }
}

/// Links first, so that each rule sees what those before it have explained.
OpenSymptoms still_open(const Context& context, Findings& findings) {
    link_all(context, findings);
    const ExplainedLines explained(findings.list, context.sources);
    OpenSymptoms open;
    for (const Symptom& symptom : context.symptoms) {
        if (symptom.kind != SymptomKind::harmless && !explained.holds(symptom.at)) {
            open.push_back(&symptom);
        }
    }
    return open;
}

void find_circumstantial_causes(const Context& context, const OpenSymptoms& open, Findings& findings) {
    std::set<SymptomKind> settled;
    std::set<std::pair<SymptomKind, std::string_view>> tried;
    for (const Symptom* symptom : open) {
        const bool is_new = !settled.contains(symptom->kind) && tried.emplace(symptom->kind, symptom->subject).second;
        std::optional<Finding> finding = is_new ? circumstantial_cause(context, *symptom) : std::nullopt;
        if (is_new && !finding) {
            finding = circumstantial_job_cause(context, *symptom);
        }
        if (finding) {
            settled.insert(finding->predicts.begin(), finding->predicts.end());
            std::erase_if(findings.list,
                          [&](const Finding& other) { return !is_problem(other) && other.rule == finding->rule; });
            findings.add(std::move(*finding));
        }
    }
}

void note_harmless_messages(const Context& context, Findings& findings) {
    std::map<std::string_view, Symptom> by_reason;
    for (const Symptom& symptom : context.symptoms) {
        if (symptom.kind == SymptomKind::harmless) {
            const auto [entry, is_new] = by_reason.try_emplace(symptom.why_harmless, symptom);
            entry->second.occurrences += is_new ? 0 : symptom.occurrences;
        }
    }
    for (const auto& [reason, symptom] : by_reason) {
        findings.add({.rule = RuleId::harmless_message,
                      .severity = Severity::note,
                      .message = fmt::format("this message is harmless: {}", reason),
                      .at = {{symptom.at,
                              fmt::format("seen {}",
                                          symptom.occurrences == 1 ? "once" : counted(symptom.occurrences, "time"))}}});
    }
}

bool is_read_to_the_letter(DocumentKind kind) {
    return kind == DocumentKind::script || kind == DocumentKind::command || kind == DocumentKind::front_end ||
           kind == DocumentKind::slurm_conf || kind == DocumentKind::gres_conf || kind == DocumentKind::cgroup_conf;
}

/// The first such character that was replaced outside a comment.
Span typography_in(const SourceSet& sources, SourceId part) {
    for (const Stretch& stretch : sources[part].stretches) {
        const Span original = sources.original(stretch.origin);
        const std::string_view found = find_typography(sources.text(original));
        if (found.empty() || !find_typography(sources.text(stretch.origin)).empty()) {
            continue;
        }
        const std::string_view before = text_before(sources.text(original), found);
        const std::size_t comment = before.rfind('#');
        if (comment == std::string_view::npos || before.substr(comment).starts_with("#SBATCH")) {
            return sources.span_of(original.source, found);
        }
    }
    return {};
}

void note_pasted_typography(const Context& context, Findings& findings) {
    for (const Document& document : context.inputs.documents) {
        const Span at = document.pasted && is_read_to_the_letter(document.kind)
                            ? typography_in(context.sources, document.source)
                            : Span();
        if (at.has_source()) {
            findings.add({.rule = RuleId::pasted_typography,
                          .severity = Severity::note,
                          .message = "the paste has long dashes, curly quotes or no-break spaces, which were read as "
                                     "the plain characters that a mail or a forum makes them from",
                          .at = {{at, "if the real file has this character, that is a fault"}},
                          .then = "to be sure, run gresly check on the file itself"});
            return;
        }
    }
}

}  // namespace

std::vector<const Symptom*> of_kind(const OpenSymptoms& symptoms, SymptomKind kind) {
    std::vector<const Symptom*> found;
    std::ranges::copy_if(symptoms, std::back_inserter(found), [&](const Symptom* each) { return each->kind == kind; });
    return found;
}

void diagnose_messages(const Context& context, Findings& findings) {
    const std::vector<Submission> jobs = gather_submissions(context.inputs, context.cluster.slurm).jobs;
    find_driver_mismatch(context, still_open(context, findings), findings);
    find_process_outside_job(context, still_open(context, findings), jobs, findings);
    find_refusing_submit_host(context, still_open(context, findings), jobs, findings);
    find_faults_in_words(context, still_open(context, findings), jobs, findings);
    find_self_evident_faults(context, still_open(context, findings), findings);
    find_circumstantial_causes(context, still_open(context, findings), findings);
    link_all(context, findings);
    note_harmless_messages(context, findings);
    note_pasted_typography(context, findings);
}

}  // namespace gresly
