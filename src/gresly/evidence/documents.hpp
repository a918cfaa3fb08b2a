#pragma once

#include "gresly/model/inputs.hpp"

namespace gresly {

/// Gives each unrecognised document its kind, and puts the parts of a paste or a transcript in its place.
/// A command line becomes a `command` document, and what it printed follows with `command` set.
void recognise_documents(Inputs& inputs);

}  // namespace gresly
