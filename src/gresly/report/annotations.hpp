#pragma once

#include "gresly/diagnose/diagnosis.hpp"

// The formats that editors and CI read. An unexplained symptom is a warning of the rule "unexplained".
namespace gresly {

/// "file:line:column: severity: message [rule]".
std::string diagnosis_as_gcc(const Diagnosis& diagnosis, const SourceSet& sources);
/// Workflow commands of GitHub Actions.
std::string diagnosis_as_github(const Diagnosis& diagnosis, const SourceSet& sources);
/// SARIF 2.1.0.
std::string diagnosis_as_sarif(const Diagnosis& diagnosis, const SourceSet& sources);

}  // namespace gresly
