#pragma once

#include "gresly/diagnose/context.hpp"
#include "gresly/simulate/casualties.hpp"

namespace gresly {

Finding finding_on_casualties(const Casualties& casualties);

/// Warns where the files differ from the running cluster in a way that ends jobs.
void diagnose_kills(const Context& context, Findings& findings);

}  // namespace gresly
