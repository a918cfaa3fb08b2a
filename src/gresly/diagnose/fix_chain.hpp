#pragma once

#include "gresly/diagnose/pipeline.hpp"

namespace gresly {

/// Runs the pipeline, makes the findings' edits in memory and runs it again, until nothing new shows.
/// Edits that did not cure their finding are dropped, and the faults that the others unmasked are added.
Findings run_with_fixes(const Pipeline& pipeline, Release release);

}  // namespace gresly
