#include "gresly/report/annotations.hpp"

#include "gresly/base/json.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/catalogue/rules.hpp"
#include "gresly/report/findings_text.hpp"
#include "gresly/report/snippet.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <set>

namespace gresly {
namespace {

/// A finding, or something that is reported like one.
struct Annotation {
    std::string_view rule;
    Severity severity = Severity::warning;
    std::string message;
    std::vector<Label> at;
};

std::vector<Annotation> annotations_of(const Diagnosis& diagnosis) {
    std::vector<Annotation> annotations;
    annotations.reserve(diagnosis.findings.size());
    for (const Finding& finding : diagnosis.findings) {
        annotations.push_back({name_of(finding.rule), finding.severity,
                               headline_of(finding) + (finding.fix ? "; fix: " + finding.fix->summary : ""),
                               finding.at});
    }
    for (const Unexplained& symptom : diagnosis.unexplained) {
        annotations.push_back(
            {"unexplained",
             Severity::warning,
             fmt::format("{}{}{}", symptom.meaning,
                         symptom.needs.empty() ? "" : "; to find the cause, add the output of: ", symptom.needs),
             {{symptom.at}}});
    }
    for (const Unchecked& each : diagnosis.unchecked) {
        annotations.push_back(
            {"unchecked", Severity::note, (each.path.empty() ? "" : each.path + ": ") + each.what, {{each.at}}});
    }
    return annotations;
}

Location primary_location(const Annotation& annotation, const SourceSet& sources) {
    return annotation.at.empty() ? Location() : sources.locate(annotation.at.front().at);
}

template <typename Test> std::string percent_encoded(std::string_view text, Test is_plain) {
    std::string encoded;
    for (const char c : text) {
        encoded += is_plain(c) ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
    return encoded;
}

std::string github_text(std::string_view text, std::string_view reserved) {
    return percent_encoded(printable(text), [&](char c) { return !contains(reserved, {&c, 1}); });
}

Json sarif_location(const Label& label, const SourceSet& sources) {
    const Location location = sources.locate(label.at);
    const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || contains("/-._~", {&c, 1}); };
    Json physical{{"artifactLocation", {{"uri", percent_encoded(location.path, is_plain)}}}};
    if (location.line) {
        physical["region"] = {{"startLine", *location.line}, {"startColumn", location.column}};
    }
    return {{"physicalLocation", physical}, {"message", {{"text", label.text}}}};
}

Json sarif_result(const Annotation& annotation, const SourceSet& sources) {
    Json result{{"ruleId", annotation.rule},
                {"level", name_of(annotation.severity)},
                {"message", {{"text", annotation.message}}}};
    for (const Label& label : annotation.at) {
        if (label.at.has_source()) {
            result[result.contains("locations") ? "relatedLocations" : "locations"].push_back(
                sarif_location(label, sources));
        }
    }
    return result;
}

}  // namespace

std::string diagnosis_as_gcc(const Diagnosis& diagnosis, const SourceSet& sources) {
    std::string text;
    for (const Annotation& annotation : annotations_of(diagnosis)) {
        const Location at = primary_location(annotation, sources);
        text += fmt::format("{}: {}: {} [{}]\n", at.path.empty() ? "gresly" : place_text(at),
                            name_of(annotation.severity), printable(annotation.message), annotation.rule);
        for (const Label& label : annotation.at) {
            if (&label != annotation.at.data() && label.at.has_source()) {
                text += fmt::format("{}: note: {}\n", place_text(sources.locate(label.at)), printable(label.text));
            }
        }
    }
    return text;
}

std::string diagnosis_as_github(const Diagnosis& diagnosis, const SourceSet& sources) {
    std::string text;
    for (const Annotation& annotation : annotations_of(diagnosis)) {
        const Location at = primary_location(annotation, sources);
        std::string place = at.path.empty() ? "" : fmt::format("file={},", github_text(at.path, "%:,"));
        place += at.line ? fmt::format("line={},col={},", *at.line, at.column) : "";
        text += fmt::format("::{} {}title={}::{}\n",
                            annotation.severity != Severity::note ? name_of(annotation.severity) : "notice", place,
                            annotation.rule, github_text(annotation.message, "%"));
    }
    return text;
}

std::string diagnosis_as_sarif(const Diagnosis& diagnosis, const SourceSet& sources) {
    Json results = Json::array();
    Json rules = Json::array();
    std::set<std::string_view> described;
    for (const Annotation& annotation : annotations_of(diagnosis)) {
        results.push_back(sarif_result(annotation, sources));
        const Rule* const rule = find_rule(annotation.rule);
        if (rule != nullptr && described.insert(rule->name).second) {
            rules.push_back({{"id", rule->name},
                             {"shortDescription", {{"text", rule->summary()}}},
                             {"help", {{"text", rule->page}, {"markdown", rule->page}}}});
        }
    }
    const Json run{{"tool", {{"driver", {{"name", "gresly"}, {"rules", rules}}}}},
                   {"columnKind", "unicodeCodePoints"},
                   {"results", results}};
    return format_json({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                        {"version", "2.1.0"},
                        {"runs", Json::array({run})}});
}

}  // namespace gresly
