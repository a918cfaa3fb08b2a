#include "gresly/report/annotations.hpp"

#include "gresly/base/json.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/report/findings_text.hpp"
#include "gresly/report/rule_pages.hpp"
#include "gresly/report/snippet.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <set>

namespace gresly {
namespace {

std::vector<Finding> annotations_of(const Diagnosis& diagnosis) {
    std::vector<Finding> annotations = diagnosis.findings;
    for (const Unexplained& symptom : diagnosis.unexplained) {
        annotations.push_back({.rule = {"unexplained"},
                               .severity = Severity::warning,
                               .message = fmt::format("{}; to find the cause, add the output of: {}",
                                                      symptom.advice.meaning, symptom.advice.needs),
                               .at = {{symptom.at}}});
    }
    return annotations;
}

Location primary_location(const Finding& finding, const SourceSet& sources) {
    return finding.at.empty() ? Location() : sources.locate(finding.at.front().at);
}

std::string message_with_fix(const Finding& finding) {
    return headline_of(finding) + (finding.fix ? "; fix: " + finding.fix->summary : "");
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

Json sarif_result(const Finding& finding, const SourceSet& sources) {
    Json result{{"ruleId", finding.rule.name},
                {"level", name_of(finding.severity)},
                {"message", {{"text", message_with_fix(finding)}}}};
    for (const Label& label : finding.at) {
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
    for (const Finding& finding : annotations_of(diagnosis)) {
        const Location at = primary_location(finding, sources);
        text += fmt::format("{}: {}: {} [{}]\n", at.path.empty() ? "gresly" : place_text(at), name_of(finding.severity),
                            printable(message_with_fix(finding)), finding.rule.name);
        for (const Label& label : finding.at) {
            if (&label != finding.at.data() && label.at.has_source()) {
                text += fmt::format("{}: note: {}\n", place_text(sources.locate(label.at)), printable(label.text));
            }
        }
    }
    return text;
}

std::string diagnosis_as_github(const Diagnosis& diagnosis, const SourceSet& sources) {
    std::string text;
    for (const Finding& finding : annotations_of(diagnosis)) {
        const Location at = primary_location(finding, sources);
        std::string place = at.path.empty() ? "" : fmt::format("file={},", github_text(at.path, "%:,"));
        place += at.line ? fmt::format("line={},col={},", *at.line, at.column) : "";
        text += fmt::format("::{} {}title={}::{}\n", is_problem(finding) ? name_of(finding.severity) : "notice", place,
                            finding.rule.name, github_text(message_with_fix(finding), "%"));
    }
    return text;
}

std::string diagnosis_as_sarif(const Diagnosis& diagnosis, const SourceSet& sources) {
    Json results = Json::array();
    Json rules = Json::array();
    std::set<std::string_view> described;
    for (const Finding& finding : annotations_of(diagnosis)) {
        results.push_back(sarif_result(finding, sources));
        const RulePage* const page = find_rule_page(finding.rule.name);
        if (page != nullptr && described.insert(page->rule).second) {
            rules.push_back({{"id", page->rule},
                             {"shortDescription", {{"text", page->summary()}}},
                             {"help", {{"text", page->text}, {"markdown", page->text}}}});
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
