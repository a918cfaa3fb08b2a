#pragma once

#include "gresly/diagnose/rules/programs/runs.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gresly {

/// How firmly the text alone shows a fault, which decides whether it takes a symptom to report it.
enum class Confidence : std::uint8_t {
    shown,
    /// It rests on how programs are usually written, or on a usual setting.
    likely,
    /// A note, unless a symptom that it predicts was seen.
    suspect,
    /// Nothing, unless a symptom that it predicts was seen.
    guess,
};

/// One started job as the program rules see it.
class ExaminedScript {
public:
    /// What `earlier` findings explain or predict is no ground for a guess.
    ExaminedScript(const Context& context, const StartedJob& started, std::span<const Finding> earlier);

    const Context& context;
    const StartedJob& started;
    const std::vector<Run> runs;

    [[nodiscard]] const Request& request() const { return started.job.request; }
    [[nodiscard]] const std::vector<NodeGrant>& job_nodes() const { return started.job.allocation.nodes; }
    [[nodiscard]] int job_tasks() const;
    [[nodiscard]] int job_gpus() const;
    [[nodiscard]] std::string_view text(Span span) const { return span.has_text() ? context.sources.text(span) : ""; }

    /// The first symptom of one of these kinds that may be this job's and has no cause yet, or null.
    [[nodiscard]] const Symptom* saw(const std::vector<SymptomKind>& kinds) const;
    /// PyTorch ran out of memory, and lists several processes on that GPU.
    [[nodiscard]] bool saw_crowded_memory() const;
    /// The finding with the severity that the confidence and the symptoms allow, or nothing.
    [[nodiscard]] std::optional<Finding> judged(Finding finding, Confidence confidence) const;
    /// How firmly it is known where the run's processes are, and what this one sees and opens.
    [[nodiscard]] Confidence confidence_in(const Run& run, const Process& process) const;
    /// As `confidence_in`, for what does not turn on devices.
    [[nodiscard]] Confidence confidence_in_layout(const Run& run) const;

private:
    std::vector<const Symptom*> open_;
};

/// Stands in a finding's assumptions until `name_assumptions` finds the fact that is missing.
inline constexpr std::string_view usual_setup =
    "the program, and the site's settings that are not shown, are the usual ones";

/// Says which of the facts that a finding on this run read were assumed.
void name_assumptions(const ExaminedScript& script, const Run& run, Finding& finding);

/// "GPU 0", "GPUs 0-2,5" or "no GPU".
std::string gpus_text(const Indexes& gpus);
/// "train.py", or "the program".
std::string program_text(const Process& process);
/// Adds a label, unless it has no place or an earlier label is there.
void add_label(Finding& finding, Span at, std::string text);

}  // namespace gresly
