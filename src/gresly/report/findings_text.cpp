#include "gresly/report/findings_text.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/report/snippet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gresly {
namespace {

constexpr std::size_t most_quoted = 3;

Tone tone_of(Severity severity) {
    if (severity == Severity::error) {
        return Tone::error;
    }
    return severity == Severity::warning ? Tone::warning : Tone::note;
}

std::string quoted_symptoms(std::span<const Span> symptoms, const SourceSet& sources) {
    constexpr std::size_t longest = 70;
    std::vector<std::string> quotes;
    for (const Span span : symptoms.first(std::min(symptoms.size(), most_quoted))) {
        const Location location = sources.locate(span);
        const std::string_view words = trim(sources.text(span));
        const std::size_t cut = words.size() > longest ? std::min(words.rfind(' ', longest), longest) : words.size();
        quotes.push_back(fmt::format("{}:{} \"{}{}\"", location.path, location.line.value_or(1), words.substr(0, cut),
                                     cut < words.size() ? " ..." : ""));
    }
    if (symptoms.size() > most_quoted) {
        quotes.push_back(fmt::format("and {} more", symptoms.size() - most_quoted));
    }
    return join(quotes, ", ");
}

std::string finding_as_text(const Finding& finding, const SourceSet& sources, Style style) {
    const SnippetWriter writer(sources, finding.at, style);
    const Tone tone = tone_of(finding.severity);
    std::string text = style.paint(tone, fmt::format("{}[{}]", name_of(finding.severity), name_of(finding.rule))) +
                       style.paint(Tone::strong, ": " + printable(headline_of(finding))) + "\n" + writer.snippets(tone);
    if (!finding.explains.empty()) {
        text += writer.remark("explains", quoted_symptoms(finding.explains, sources));
    }
    for (const std::string& note : finding.notes) {
        text += writer.remark("note", note);
    }
    if (finding.certainty == Certainty::likely && is_problem(finding)) {
        text += writer.remark("certainty", "likely, not proven");
    }
    if (finding.fix) {
        text += writer.remark("fix", finding.fix->summary);
    }
    if (!finding.then.empty()) {
        text += writer.remark("then", finding.then);
    }
    return text + "\n";
}

/// One entry for each kind of symptom, however many lines show it.
std::string unexplained_as_text(std::span<const Unexplained> symptoms, const SourceSet& sources, Style style) {
    std::string text;
    std::set<std::string_view> shown;
    for (const Unexplained& first : symptoms) {
        if (!shown.insert(first.advice.meaning).second) {
            continue;
        }
        std::vector<Span> places;
        for (const Unexplained& other : symptoms) {
            if (other.advice.meaning == first.advice.meaning && &other != &first) {
                places.push_back(other.at);
            }
        }
        const std::vector<Label> labels{{first.at, "the evidence does not show the cause"}};
        const SnippetWriter writer(sources, labels, style);
        text += style.paint(Tone::warning, "unexplained") +
                style.paint(Tone::strong, fmt::format(": {}", first.advice.meaning)) + "\n" +
                writer.snippets(Tone::warning);
        text += places.empty() ? "" : writer.remark("also", quoted_symptoms(places, sources));
        const std::vector<std::string> candidates(first.advice.candidates.begin(), first.advice.candidates.end());
        text += candidates.empty() ? "" : writer.remark("candidates", join(candidates, ", "));
        text += writer.remark("to decide, add the output of", first.advice.needs) + "\n";
    }
    return text;
}

/// Whoever writes around a job, or shows its exception, probably has a problem even if gresly finds nothing.
bool may_miss_complaint(const Diagnosis& diagnosis, const Inputs& inputs) {
    const auto answers = [](const Finding& finding) { return is_problem(finding) || !finding.explains.empty(); };
    if (diagnosis.upgrade_to || !diagnosis.unexplained.empty() || std::ranges::any_of(diagnosis.findings, answers)) {
        return false;
    }
    return std::ranges::any_of(inputs.documents, [&](const Document& document) {
        if (document.kind != DocumentKind::output) {
            return document.kind == DocumentKind::prose;
        }
        static const Pattern exception(R"((?m)^(?:\S+ +)?[\w.]+(?:Error|Exception): )");
        return exception.occurs_in(inputs.view(document).text);
    });
}

std::string tally_of(const Diagnosis& diagnosis, bool is_inconclusive) {
    std::vector<std::string> parts;
    if (is_inconclusive) {
        parts.emplace_back("the text shows no fault that gresly can tell");
    } else if (std::ranges::none_of(diagnosis.findings, is_problem)) {
        parts.emplace_back(diagnosis.unexplained.empty() ? "no problems found" : "cannot tell the cause");
    }
    for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
        if (const auto count = std::ranges::count(diagnosis.findings, severity, &Finding::severity); count > 0) {
            parts.push_back(counted(count, name_of(severity)));
        }
    }
    if (!diagnosis.unexplained.empty()) {
        parts.push_back(counted(std::ssize(diagnosis.unexplained), "unexplained message"));
    }
    return join(parts, ", ");
}

std::string files_read(const Inputs& inputs) {
    constexpr std::size_t most_named = 8;
    std::set<std::string_view> read;
    std::vector<std::string> unrecognised;
    for (const Document& document : inputs.documents) {
        if (document.kind != DocumentKind::unrecognised && document.extent != Extent::absent) {
            read.insert((*inputs.sources)[document.source].path);
        }
    }
    for (const Document& document : inputs.documents) {
        const std::string& path = (*inputs.sources)[document.source].path;
        if (document.extent != Extent::absent && !read.contains(path)) {
            unrecognised.push_back(printable(path));
        }
    }
    if (const std::size_t count = unrecognised.size(); count > most_named) {
        unrecognised.resize(most_named);
        unrecognised.push_back(fmt::format("{} more", count - most_named));
    }
    return "read " + counted(std::ssize(read), "file") +
           (unrecognised.empty() ? "" : "; did not recognise " + listed(unrecognised));
}

}  // namespace

std::string_view name_of(Severity severity) {
    if (severity == Severity::error) {
        return "error";
    }
    return severity == Severity::warning ? "warning" : "note";
}

std::string headline_of(const Finding& finding) {
    return finding.releases ? fmt::format("{} (on Slurm {})", finding.message, describe(*finding.releases))
                            : finding.message;
}

std::string findings_as_text(std::span<const Finding> findings, const SourceSet& sources, Style style) {
    std::string text;
    for (const Finding& finding : findings) {
        text += finding_as_text(finding, sources, style);
    }
    return text;
}

std::string diagnosis_as_text(const Diagnosis& diagnosis, const Inputs& inputs, Style style) {
    std::string text = findings_as_text(diagnosis.findings, *inputs.sources, style) +
                       unexplained_as_text(diagnosis.unexplained, *inputs.sources, style);
    for (const std::string& assumption : diagnosis.assumptions) {
        text += fmt::format("assumed: {}\n", printable(assumption));
    }
    const bool is_inconclusive = may_miss_complaint(diagnosis, inputs);
    if (is_inconclusive) {
        text += "if a job fails or waits, add: its script, all that it printed, and scontrol -d show job JOBID\n"
                "if a node is at fault, add: the folder that gresly collect -w NODE DIR writes\n";
    }
    std::string release = diagnosis.release ? "Slurm " + diagnosis.release->name() : "Slurm release unknown";
    release += diagnosis.upgrade_to ? ", upgraded to " + diagnosis.upgrade_to->name() : "";
    return text + fmt::format("{} ({}; {})\n", style.paint(Tone::strong, tally_of(diagnosis, is_inconclusive)), release,
                              files_read(inputs));
}

}  // namespace gresly
