#include "gresly/simulate/reproduce.hpp"

#include "gresly/base/text.hpp"
#include "gresly/catalogue/symptoms.hpp"
#include "gresly/engine/job/messages.hpp"
#include "gresly/read/logs/messages.hpp"

#include <algorithm>

namespace gresly {

namespace {

bool says_the_same(std::string_view printed, const Symptom& seen) {
    return std::ranges::any_of(split_lines(printed), [&](std::string_view line) {
        const std::optional<Symptom> simulated = symptom_of_message(line);
        if (!simulated || simulated->kind != seen.kind) {
            return false;
        }
        const bool is_from_other_side = seen.kind == SymptomKind::invalid_gres && seen.fields.refused_by &&
                                        simulated->fields.refused_by != seen.fields.refused_by;
        return !is_from_other_side && (!seen.fields.found || (simulated->fields.found == seen.fields.found &&
                                                              simulated->fields.wanted == seen.fields.wanted));
    });
}

}  // namespace

bool reproduces(const Evidence& evidence, const ClusterGuess& guess, Release release, const Symptom& symptom) {
    const bool gives_counts = symptom.kind == SymptomKind::gres_count_low && symptom.fields.found;
    if (!gives_counts && phase_of(symptom) != Phase::submission) {
        return true;
    }
    const ClusterOutcome registration = simulate_cluster(*evidence.cluster, release);
    if (gives_counts) {
        return std::ranges::any_of(registration.groups, [&](const NodeGroup& group) {
            return says_the_same(group.registration.reason, symptom);
        });
    }
    const JobSimulator simulator(evidence, registration, release, guess);
    return std::ranges::any_of(evidence.jobs, [&](const Submission& job) {
        const std::optional<Refusal> refusal = simulator.admit(job.request, job.host).admission.refusal;
        return refusal && says_the_same(slurm_message(*refusal, job.request.command, release), symptom);
    });
}

}  // namespace gresly
