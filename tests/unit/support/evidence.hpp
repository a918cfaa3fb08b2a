#pragma once

#include "gresly/diagnose/diagnosis.hpp"
#include "gresly/diagnose/repair.hpp"
#include "gresly/report/findings_text.hpp"
#include "support/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

namespace gresly {

/// What `gresly check` made of some files.
struct CheckResult {
    Files files;
    Inputs inputs;
    DiagnoseOptions options;
    Diagnosis diagnosis;

    /// "rule file:line" of each error and warning, in order.
    [[nodiscard]] std::vector<std::string> problems() const {
        std::vector<std::string> lines;
        for (const Finding& finding : diagnosis.findings) {
            if (is_problem(finding)) {
                const Location at = inputs.sources->locate(finding.at.at(0).at);
                lines.push_back(fmt::format("{} {}:{}", name_of(finding.rule), at.path, at.line.value_or(0)));
            }
        }
        return lines;
    }

    /// The first finding of a rule, or null.
    [[nodiscard]] const Finding* find(std::string_view rule) const {
        const auto has_rule = [&](const Finding& finding) { return name_of(finding.rule) == rule; };
        const auto found = std::ranges::find_if(diagnosis.findings, has_rule);
        return found == diagnosis.findings.end() ? nullptr : &*found;
    }

    [[nodiscard]] std::string text() const { return diagnosis_as_text(diagnosis, inputs, {}); }

    /// The files with their fixes applied.
    [[nodiscard]] Files fixed(FixChoice choice = FixChoice::all) const {
        Files result = files;
        for (const FileChange& change : plan_repair(inputs, options, choice).changes) {
            result.erase(change.absent_marker);
            result[change.path] = change.new_text;
        }
        return result;
    }
};

/// An empty release leaves it to the evidence.
inline CheckResult check(const Files& files, std::string_view release = "") {
    CheckResult checked{.files = files, .inputs = inputs_of(files), .options = {.release = Release::parse(release)}};
    checked.diagnosis = diagnose(checked.inputs, checked.options);
    return checked;
}

}  // namespace gresly
