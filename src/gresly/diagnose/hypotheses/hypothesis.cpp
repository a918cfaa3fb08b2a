#include "gresly/diagnose/hypotheses/hypothesis.hpp"

#include "gresly/catalogue/symptoms.hpp"

namespace gresly {

SourceId stand_in_text(const Context& context, Span at, std::string_view text) {
    SourceSet& sources = *context.evidence.inputs.sources;
    Derivation made(sources, at.source);
    made.replace(at, text);
    return sources.add(std::move(made).finish());
}

std::vector<Submission> tries_behind(const Context& context, const Symptom& symptom) {
    // More than a thread shows. Among more, a message that nothing ties to one job could be from any.
    constexpr std::size_t most_tries = 8;
    const std::vector<Submission>& all = context.evidence.jobs;
    if (symptom.job) {
        return {all.at(*symptom.job)};
    }
    const SubmitResult impossible =
        phase_of(symptom) == Phase::submission ? SubmitResult::accepted : SubmitResult::refused;
    std::vector<Submission> tries;
    for (const Submission& job : all.size() > most_tries ? std::span<const Submission>() : all) {
        if (job.result != impossible) {
            tries.push_back(job);
        }
    }
    return tries;
}

}  // namespace gresly
