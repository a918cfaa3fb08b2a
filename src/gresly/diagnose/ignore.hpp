#pragma once

#include "gresly/diagnose/finding.hpp"

#include <span>

namespace gresly {

/// Removes the findings that the user silenced: by a rule's name or kind in `rules`, or by a comment
/// "# gresly: ignore RULE[, RULE...]". After other text that comment holds for its line; on a line of
/// its own, for the rest of the file.
void remove_ignored(std::vector<Finding>& findings, std::span<const std::string> rules, const SourceSet& sources);

}  // namespace gresly
