#pragma once

#include "gresly/diagnose/repair.hpp"

namespace gresly {

/// A unified diff for `patch -p0`, under comments that name each fix and say whether `--fix` would make it.
std::string repair_as_patch(const Repair& repair);

}  // namespace gresly
