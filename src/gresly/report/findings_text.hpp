#pragma once

#include "gresly/diagnose/diagnosis.hpp"
#include "gresly/report/style.hpp"

#include <span>

namespace gresly {

std::string_view name_of(Severity severity);
/// The finding's message, with the releases on which it holds if that is only some.
std::string headline_of(const Finding& finding);

/// Each finding, followed by an empty line.
std::string findings_as_text(std::span<const Finding> findings, const SourceSet& sources, Style style);

/// A line for each, with those that differ only in their place folded.
std::string unchecked_as_text(std::span<const Unchecked> unchecked, const SourceSet& sources);

/// All that `check` prints: findings, unexplained symptoms, assumptions and a closing line.
std::string diagnosis_as_text(const Diagnosis& diagnosis, const Inputs& inputs, Style style);

}  // namespace gresly
