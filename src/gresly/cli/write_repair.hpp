#pragma once

#include "gresly/base/result.hpp"
#include "gresly/diagnose/repair.hpp"

namespace gresly {

/// Writes all of the changes or none, and says on standard error what was fixed and what was not.
Result<> write_repair(const Repair& repair);

}  // namespace gresly
