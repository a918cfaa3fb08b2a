#pragma once

#include "gresly/diagnose/context.hpp"
#include "gresly/simulate/job.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace gresly {

/// A guess at what the evidence does not show. It never overrides what is shown. The ordinary rules run with it, and a
/// finding is kept only if the simulation then gives the symptom.
struct Hypothesis {
    /// What is guessed, as a clause for the finding.
    std::string assumption;
    /// Files that stand in for unseen ones.
    std::vector<Document> documents;
    /// The one job to try, in place of the evidence's.
    std::optional<Submission> job;
    ClusterGuess cluster;
    /// The text that points to it.
    Label sign;
    /// For a finding whose words would describe nodes that were made up.
    std::function<void(Finding&)> reword;
};

using Hypotheses = std::vector<Hypothesis>;

// Each adds those that could explain the symptom.

/// The node's line and its gres.conf.
void guess_at_node(const Context& context, const Symptom& symptom, Hypotheses& guesses);
/// Whether jobs are confined to their GPUs.
void guess_at_confinement(const Context& context, const Symptom& symptom, Hypotheses& guesses);
/// The options that a refused job had, and the cluster that refused it.
void guess_at_refusal(const Context& context, const Symptom& symptom, Hypotheses& guesses);
/// The program that a job runs, and the GPUs that it runs on.
void guess_at_program(const Context& context, const Symptom& symptom, Hypotheses& guesses);

/// Stands for a node that no message names.
inline constexpr std::string_view unnamed_node = "NODE";

/// A source whose every span leads back to `at`.
SourceId stand_in_text(const Context& context, Span at, std::string_view text);

/// Where the evidence shows, or the text says, that a refused GPU request goes through from another host. It has no
/// source if nothing does.
Label where_it_works(const Context& context, const Symptom& refusal);

/// The tries that may have printed the symptom.
std::vector<Submission> tries_behind(const Context& context, const Symptom& symptom);

}  // namespace gresly
