#include "gresly/diagnose/hypotheses/trial.hpp"

#include "gresly/catalogue/symptoms.hpp"
#include "gresly/diagnose/hypotheses/hypothesis.hpp"
#include "gresly/simulate/cluster.hpp"
#include "gresly/simulate/reproduce.hpp"

#include <algorithm>

namespace gresly {

namespace {

Evidence evidence_under(const Evidence& evidence, const Hypothesis& guess) {
    Inputs inputs = evidence.inputs;
    inputs.documents.insert(inputs.documents.end(), guess.documents.begin(), guess.documents.end());
    Evidence changed = guess.documents.empty() ? evidence : with_other_files(evidence, std::move(inputs));
    if (guess.job) {
        changed.jobs = {*guess.job};
    }
    return changed;
}

/// A hypothesis has no text to edit, and its labels must not describe text that is not there.
void settle(const Hypothesis& guess, const Symptom& symptom, Finding& finding) {
    if (guess.reword) {
        guess.reword(finding);
    }
    const auto is_made_up = [&](const Label& label) {
        return std::ranges::count(guess.documents, label.at.source, &Document::source) > 0;
    };
    const bool starts_in_made_up_text = is_made_up(finding.at.front());
    std::erase_if(finding.at, [&](const Label& label) { return is_made_up(label) || !label.at.has_source(); });
    if (guess.sign.at.has_source()) {
        finding.at.insert(starts_in_made_up_text && !guess.documents.empty() ? finding.at.begin() : finding.at.end(),
                          guess.sign);
    } else if (starts_in_made_up_text || finding.at.empty()) {
        finding.at.insert(finding.at.begin(), {symptom.at, "shown here"});
    }
    if (finding.fix) {
        finding.fix = Fix{.summary = finding.fix->summary};
    }
    std::erase(finding.nodes, unnamed_node);
    finding.job = symptom.job;
    finding.severity = Severity::error;
    finding.assumes.insert(finding.assumes.begin(), guess.assumption);
}

}  // namespace

std::vector<Finding> try_hypotheses(const Pipeline& pipeline, const Context& context, const Symptom& symptom) {
    Hypotheses guesses;
    for (const auto guess_at : {guess_at_node, guess_at_confinement, guess_at_refusal, guess_at_program}) {
        guess_at(context, symptom, guesses);
    }
    std::vector<Finding> fitting;
    for (const Hypothesis& guess : guesses) {
        const auto evidence = std::make_shared<const Evidence>(evidence_under(context.evidence, guess));
        if (!reproduces(*evidence, guess.cluster, context.release, symptom)) {
            continue;
        }
        for (Finding& finding :
             pipeline.under(evidence, guess.cluster, guess.job.has_value()).run(context.release).list) {
            const auto is_same_kind = [&](const Finding& other) {
                return kind_of(other).value_or(other.rule) == kind_of(finding).value_or(finding.rule);
            };
            if (is_problem(finding) && std::ranges::count(finding.explains, symptom.at) > 0 &&
                std::ranges::none_of(fitting, is_same_kind)) {
                settle(guess, symptom, finding);
                fitting.push_back(std::move(finding));
                break;
            }
        }
    }
    return fitting;
}

void remove_contradicted(const Context& context, Findings& findings) {
    // If the request is accepted elsewhere, a slurm.conf that lacks the GPUs is one host's copy and not the cluster's.
    const Symptom* const refusal = context.saw(SymptomKind::invalid_gres);
    if (refusal != nullptr && refusal->fields.refused_by == RefusedBy::command &&
        where_it_works(context, *refusal).at.has_source()) {
        std::erase_if(findings.list, [&](const Finding& finding) {
            return (finding.rule == RuleId::grestypes_missing || finding.rule == RuleId::node_gres_undeclared) &&
                   std::ranges::count(finding.explains, refusal->at) > 0;
        });
    }
}

}  // namespace gresly
