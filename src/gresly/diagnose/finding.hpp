#pragma once

#include "gresly/base/edit.hpp"
#include "gresly/catalogue/rules.hpp"
#include "gresly/model/config.hpp"
#include "gresly/model/fact.hpp"
#include "gresly/model/release.hpp"
#include "gresly/model/symptom.hpp"
#include "gresly/model/unchecked.hpp"
#include "gresly/model/workload.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

enum class Severity : std::uint8_t {
    /// Breaks a node or a job, or gives a job the wrong GPUs.
    error,
    /// Wastes GPUs or may break something.
    warning,
    /// Advice, a site's possible choice, or a harmless message.
    note,
};

struct Label {
    Span at;
    std::string text;
};

struct Fix {
    /// An imperative: "write NodeName=gpu01 on lines 1 to 3".
    std::string summary;
    /// The intent is beyond doubt, so `--fix` may apply it.
    bool safe = false;
    /// A problem's are dropped unless it is gone when the pipeline runs on the edited text. A note's are not tried.
    std::vector<Edit> edits;
};

/// Why a job waits, for programs to read.
struct WaitSummary {
    WaitCause cause = WaitCause::gpus;
    std::vector<std::string> jobs;
    /// Options with which it was tried, and starts at once.
    std::vector<std::string> starts_now_with;
};

/// One root cause.
struct Finding {
    RuleId rule{};
    /// The kind of fault that it is a case of, where that is narrower than its rule's.
    std::optional<RuleId> kind;
    Severity severity = Severity::error;

    /// Stands alone: the cause and its effect, in lower case with no full stop.
    std::string message;
    std::vector<std::string> nodes;
    /// The text to change, then the text that it disagrees with.
    std::vector<Label> at;
    /// What this fault would make Slurm or the program say. Such symptoms on `nodes` join `explains`.
    std::vector<SymptomKind> predicts;
    std::vector<Span> explains;
    std::vector<std::string> notes;
    std::optional<Fix> fix;
    /// What to do once the text is changed.
    std::string then;
    /// Set by `diagnose` when the release is unknown and the finding holds only on some.
    std::optional<SeriesSet> releases;
    /// The try that it is about, by `Submission::number`. It explains no other try's symptoms.
    std::optional<int> job;
    std::optional<WaitSummary> wait;
    /// What it takes for granted, each a clause that could be false and would then undo it.
    std::vector<std::string> assumes;

    /// No rule sets this: it follows from what the finding had to assume.
    [[nodiscard]] bool is_proven() const { return assumes.empty(); }

    void assume(std::string clause) {
        if (std::ranges::count(assumes, clause) == 0) {
            assumes.push_back(std::move(clause));
        }
    }

    /// Records that the finding read a fact. `clause` says what stands in for it if the evidence does not show it.
    template <typename T> void rest_on(const Fact<T>& fact, std::string_view clause) {
        if (!fact.is_known() && !fact.is_absent()) {
            assume(std::string(clause));
        }
    }

    /// Records that it read a file, for what the file lacks.
    void rest_on(const ConfigFile& file, std::string_view name) {
        if (!file.is_complete()) {
            assume("the part of " + std::string(name) + " that is not shown changes nothing");
        }
    }

    void rest_on(const Unchecked& unchecked) { assume("this has no effect: " + unchecked.what); }
};

/// What the rules have to say on one run of the pipeline.
struct Findings {
    /// Among equals, the earlier is shown first.
    std::vector<Finding> list;
    /// Sentences such as "the hardware of gpu01 is as configured".
    std::vector<std::string> assumptions;

    std::vector<Unchecked> unchecked;
    /// A script that nests past the limit, if any.
    Span too_deep;

    void add(Finding finding) { list.push_back(std::move(finding)); }
};

/// Nothing unless the finding is a case of a broader kind.
inline std::optional<RuleId> kind_of(const Finding& finding) {
    const std::optional<RuleId> kind = finding.kind ? finding.kind : rule_of(finding.rule).kind;
    return kind == finding.rule ? std::nullopt : kind;
}

inline bool is_problem(const Finding& finding) {
    return finding.severity != Severity::note;
}

}  // namespace gresly
