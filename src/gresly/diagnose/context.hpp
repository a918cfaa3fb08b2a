#pragma once

#include "gresly/diagnose/finding.hpp"
#include "gresly/evidence/evidence.hpp"

#include <algorithm>
#include <span>

namespace gresly {

struct ClusterOutcome;
class JobSimulator;

/// One run of the pipeline, on one release, as the rules see it.
struct Context {
    const Evidence& evidence;
    const SourceSet& sources;
    Release release;
    /// If not, the pipeline is run on each release that the evidence allows.
    bool release_is_known;
    std::span<const Symptom> symptoms;
    const ClusterEvidence& cluster;
    const ClusterOutcome& registration;
    /// A fix is being tried, so logs and Slurm's output describe older text than the files do.
    bool fixes_applied = false;
    /// A new job is tried beside those that run and wait, and not on the idle cluster.
    bool asks_now = false;

    /// What kind of document holds a span, and whose it is. Null if none does.
    [[nodiscard]] const Document* document_of(Span span) const { return evidence.inputs.document_of(span); }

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
/// What the driver says of each card, and the jobs that failed on it.
void diagnose_cards(const Context& context, Findings& findings);

/// Each job's request, its steps, and what its program does with the GPUs.
void diagnose_jobs(const Context& context, const JobSimulator& simulator, Findings& findings);
/// Messages that have one cause, whatever the files that are not at hand hold. Runs on the symptoms that are left.
void diagnose_messages(const Context& context, Findings& findings);
/// Notes on harmless messages, and on what pasting changed.
void add_notes_on_text(const Context& context, Findings& findings);

}  // namespace gresly
