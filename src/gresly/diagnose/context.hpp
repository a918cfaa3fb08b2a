#pragma once

#include "gresly/diagnose/finding.hpp"
#include "gresly/model/inputs.hpp"

#include <algorithm>
#include <span>

namespace gresly {

struct ClusterEvidence;
struct ClusterOutcome;

/// One run of the pipeline, on one release, as the rules see it.
struct Context {
    const Inputs& inputs;
    const SourceSet& sources;
    Release release;
    /// If not, the pipeline is run on each release that the evidence allows.
    bool release_is_known;
    std::span<const Symptom> symptoms;
    const ClusterEvidence& cluster;
    const ClusterOutcome& registration;
    /// A fix is being tried, so logs and Slurm's output describe older text than the files do.
    bool fixes_applied = false;

    /// The first symptom of a kind, or null.
    [[nodiscard]] const Symptom* saw(SymptomKind kind) const {
        const auto found = std::ranges::find(symptoms, kind, &Symptom::kind);
        return found == symptoms.end() ? nullptr : &*found;
    }
};

// The rule families, in the order in which they run. Each is defined in its folder under rules/.

/// Whether Slurm reads the configuration, and reads the same everywhere.
void diagnose_config(const Context& context, Findings& findings);
/// What each node registers, against what it has.
void diagnose_nodes(const Context& context, Findings& findings);
/// Each job's request, its steps, and what its program does with the GPUs.
void diagnose_jobs(const Context& context, Findings& findings);
/// What messages and pasted text show by themselves. Runs once, last, with all other findings in hand
/// and an empty `registration`.
void diagnose_messages(const Context& context, Findings& findings);

}  // namespace gresly
