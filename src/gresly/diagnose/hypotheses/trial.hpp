#pragma once

#include "gresly/diagnose/pipeline.hpp"

#include <span>
#include <vector>

namespace gresly {

/// Tries the hypotheses for one symptom. Gives the findings of those that reproduce it, one for each kind of fault.
/// More than one means that the evidence cannot decide.
std::vector<Finding> try_hypotheses(const Pipeline& pipeline, const Context& context, const Symptom& symptom);

/// Removes the findings that something seen contradicts.
void remove_contradicted(const Context& context, Findings& findings);

}  // namespace gresly
