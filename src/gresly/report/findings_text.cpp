#include "gresly/report/findings_text.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/report/snippet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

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
    if (!finding.is_proven() && is_problem(finding)) {
        text += writer.remark("likely, not proven; it assumes", join(finding.assumes, "; "));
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
/// The first few, of the symptoms with that meaning.
std::vector<std::string_view> outages_among(std::span<const Unexplained> symptoms, std::string_view meaning) {
    constexpr std::size_t most_outages = 8;
    std::vector<std::string_view> outages;
    for (const Unexplained& each : symptoms) {
        if (each.meaning == meaning && !each.outage.empty() && outages.size() < most_outages) {
            outages.emplace_back(each.outage);
        }
    }
    return outages;
}

std::string unexplained_as_text(std::span<const Unexplained> symptoms, const SourceSet& sources, Style style) {
    std::string text;
    std::set<std::string_view> shown;
    for (const Unexplained& first : symptoms) {
        if (!shown.insert(first.meaning).second) {
            continue;
        }
        std::vector<Span> places;
        for (const Unexplained& other : symptoms) {
            if (other.meaning == first.meaning && &other != &first) {
                places.push_back(other.at);
            }
        }
        const std::vector<Label> labels{{first.at, "the evidence does not show the cause"}};
        const SnippetWriter writer(sources, labels, style);
        text += style.paint(Tone::warning, "unexplained") +
                style.paint(Tone::strong, fmt::format(": {}", first.meaning)) + "\n" + writer.snippets(Tone::warning);
        text += places.empty() ? "" : writer.remark("also", quoted_symptoms(places, sources));
        for (const std::string_view outage : outages_among(symptoms, first.meaning)) {
            text += writer.remark("note", std::string(outage));
        }
        std::vector<std::string> candidates;
        candidates.reserve(first.candidates.size());
        for (const RuleId rule : first.candidates) {
            candidates.emplace_back(name_of(rule));
        }
        text += candidates.empty() ? "" : writer.remark("candidates", join(candidates, ", "));
        text += first.needs.empty()
                    ? ""
                    : writer.remark(first.needs_admin ? "to decide, ask an administrator for the output of"
                                                      : "to decide, add the output of",
                                    first.needs);
        text += "\n";
    }
    return text;
}

std::string tally_of(const Diagnosis& diagnosis) {
    std::vector<std::string> parts;
    if (diagnosis.is_inconclusive) {
        parts.emplace_back("the text shows no fault that gresly can tell");
    } else if (diagnosis.is_clean()) {
        parts.emplace_back("no problems found");
    } else if (std::ranges::none_of(diagnosis.findings, is_problem)) {
        parts.emplace_back(diagnosis.unexplained.empty() ? "no fault in what was checked" : "cannot tell the cause");
    }
    for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
        if (const auto count = std::ranges::count(diagnosis.findings, severity, &Finding::severity); count > 0) {
            parts.push_back(counted(count, name_of(severity)));
        }
    }
    if (!diagnosis.unexplained.empty()) {
        parts.push_back(counted(std::ssize(diagnosis.unexplained), "unexplained message"));
    }
    if (!diagnosis.unchecked.empty()) {
        parts.push_back(fmt::format("{} not checked", counted(std::ssize(diagnosis.unchecked), "thing")));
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

std::string unchecked_as_text(std::span<const Unchecked> unchecked, const SourceSet& sources) {
    std::map<std::string_view, int> repeats;
    for (const Unchecked& each : unchecked) {
        ++repeats[each.what];
    }
    std::string text;
    for (const Unchecked& each : unchecked) {
        if (const int count = std::exchange(repeats[each.what], 0); count > 0) {
            const Location at = each.at.has_source() ? sources.locate(each.at) : Location{each.path};
            const std::string place = fmt::format("{}{}{}", at.path, at.line ? fmt::format(":{}", *at.line) : "",
                                                  count > 1 ? fmt::format(" and {} more", count - 1) : "");
            text += printable(fmt::format("not checked: {}{}{}", place, place.empty() ? "" : ": ", each.what)) + "\n";
        }
    }
    return text;
}

std::string diagnosis_as_text(const Diagnosis& diagnosis, const Inputs& inputs, Style style) {
    std::string text = findings_as_text(diagnosis.findings, *inputs.sources, style) +
                       unexplained_as_text(diagnosis.unexplained, *inputs.sources, style);
    for (const std::string& assumption : diagnosis.assumptions) {
        text += fmt::format("assumed: {}\n", printable(assumption));
    }
    text += unchecked_as_text(diagnosis.unchecked, *inputs.sources);
    if (diagnosis.is_inconclusive) {
        text += "if a job fails or waits, add: its script, all that it printed, and scontrol -d show job JOBID\n"
                "if a node is at fault, add: the folder that gresly collect -w NODE DIR writes\n";
    }
    std::string release = diagnosis.release ? "Slurm " + diagnosis.release->name() : "Slurm release unknown";
    release += diagnosis.upgrade_to ? ", upgraded to " + diagnosis.upgrade_to->name() : "";
    return text +
           fmt::format("{} ({}; {})\n", style.paint(Tone::strong, tally_of(diagnosis)), release, files_read(inputs));
}

}  // namespace gresly
