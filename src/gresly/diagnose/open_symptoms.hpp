#pragma once

#include "gresly/diagnose/advice.hpp"
#include "gresly/diagnose/pipeline.hpp"

#include <vector>

namespace gresly {

/// Looks for the causes of the symptoms that the simulation left unexplained: rules that stand alone, hypotheses, and
/// messages that have one cause. Gives the symptoms that still have none.
std::vector<Unexplained> explain_open_symptoms(const Pipeline& pipeline, Release release, Findings& findings);

}  // namespace gresly
