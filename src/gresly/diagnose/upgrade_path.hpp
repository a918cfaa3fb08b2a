#pragma once

#include "gresly/diagnose/finding.hpp"
#include "gresly/model/release.hpp"

#include <optional>

namespace gresly {

/// The finding if `target` cannot read the state that `current` has saved.
std::optional<Finding> check_upgrade_path(const Located<Release>& current, Release target);

}  // namespace gresly
