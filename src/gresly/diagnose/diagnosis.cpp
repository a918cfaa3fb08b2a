#include "gresly/diagnose/diagnosis.hpp"

#include "gresly/base/wording.hpp"
#include "gresly/diagnose/across_releases.hpp"
#include "gresly/diagnose/identity.hpp"
#include "gresly/diagnose/ignore.hpp"
#include "gresly/diagnose/symptom_links.hpp"
#include "gresly/evidence/release.hpp"
#include "gresly/evidence/scenes.hpp"
#include "gresly/evidence/symptoms.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace gresly {
namespace {

void note_if_outside_table(const Located<Release>& release, Findings& findings) {
    if (release.value.is_in_table()) {
        return;
    }
    Finding note{
        .rule = RuleId::release_outside_table, .severity = Severity::note, .message = describe_stand_in(release.value)};
    if (release.at.has_source()) {
        note.at.push_back({release.at, "the release is stated here"});
    }
    findings.add(std::move(note));
}

/// What is wrong on the target release and not now. Today's symptoms say nothing about that one.
Findings upgrade_findings(const Inputs& inputs, std::optional<Release> current, Release target) {
    const Pipeline pipeline(inputs, {.release_is_known = true});
    Findings later = run_on_known_release(pipeline, target).findings;
    std::erase_if(later.list, [](const Finding& finding) { return !is_problem(finding); });
    if (current) {
        std::map<Identity, Severity> now;
        for (const Finding& finding : run_on_known_release(pipeline, *current).findings.list) {
            Severity& worst = now.try_emplace(identity_of(finding, *inputs.sources), finding.severity).first->second;
            worst = std::min(worst, finding.severity);
        }
        // What only wastes something now may drain the node then.
        const auto known = std::erase_if(later.list, [&](const Finding& finding) {
            const auto same = now.find(identity_of(finding, *inputs.sources));
            return same != now.end() && same->second <= finding.severity;
        });
        for (Finding& finding : later.list) {
            finding.notes.push_back(fmt::format("this works on {} and breaks on {}", current->name(), target.name()));
        }
        if (known > 0) {
            later.assumptions.push_back(
                fmt::format("you know of {} on {} (check without --upgrade-to lists what is wrong now)",
                            counted(static_cast<std::int64_t>(known), "problem"), current->name()));
        }
    } else {
        later.assumptions.emplace_back(
            "everything works on the release in use, which is unknown (name it with --slurm)");
    }
    note_if_outside_table({target}, later);
    return later;
}

std::vector<Symptom> open_symptoms(const Inputs& inputs, const DiagnoseOptions& options) {
    std::vector<Symptom> symptoms = options.jobs_only ? std::vector<Symptom>() : gather_symptoms(inputs);
    const ExplainedLines cured(options.fixed, *inputs.sources);
    std::erase_if(symptoms, [&](const Symptom& symptom) { return cured.holds(symptom.at); });
    return symptoms;
}

void diagnose_scene(const Inputs& inputs, const DiagnoseOptions& options, Diagnosis& diagnosis) {
    const std::optional<Located<Release>> stated =
        options.release ? Located<Release>{*options.release} : gather_release(inputs);
    const std::optional<Release> release = stated ? std::optional(stated->value) : std::nullopt;
    diagnosis.release = diagnosis.release ? diagnosis.release : release;

    Findings findings;
    if (options.upgrade_to) {
        findings = upgrade_findings(inputs, release, *options.upgrade_to);
    } else {
        const std::vector<Symptom> symptoms = open_symptoms(inputs, options);
        const Pipeline pipeline(inputs, {symptoms, release.has_value(), options.jobs_only, !options.fixed.empty()},
                                options.cluster);
        ReleaseFindings run = release ? run_on_known_release(pipeline, *release) : run_on_unknown_release(pipeline);
        findings = std::move(run.findings);
        pipeline.add_message_findings(run.release, findings);
        std::ranges::move(pipeline.unexplained(findings), std::back_inserter(diagnosis.unexplained));
    }
    if (stated) {
        note_if_outside_table(*stated, findings);
    }
    std::ranges::move(findings.list, std::back_inserter(diagnosis.findings));
    for (std::string& assumption : findings.assumptions) {
        if (std::ranges::find(diagnosis.assumptions, assumption) == diagnosis.assumptions.end()) {
            diagnosis.assumptions.push_back(std::move(assumption));
        }
    }
}

/// A note explains at most why nothing is wrong, so it never goes before a problem.
auto rank_of(const Finding& finding) {
    return std::tuple(!is_problem(finding), finding.explains.empty(), finding.severity);
}

}  // namespace

std::string describe_stand_in(Release release) {
    return fmt::format("Slurm {} is {} than any release that gresly knows, so it is treated as {}", release.name(),
                       release.is_newer_than_table() ? "newer" : "older", Release(release.series()).name());
}

Diagnosis diagnose(const Inputs& inputs, DiagnoseOptions options) {
    Diagnosis diagnosis{.upgrade_to = options.upgrade_to};
    for (const Inputs& scene : scenes_to_diagnose(inputs)) {
        if (scene.documents.size() < inputs.documents.size()) {
            options.cluster = nullptr;
        }
        diagnose_scene(scene, options, diagnosis);
    }
    remove_ignored(diagnosis.findings, options.ignored_rules, *inputs.sources);
    std::ranges::stable_sort(diagnosis.findings, {}, rank_of);
    return diagnosis;
}

}  // namespace gresly
