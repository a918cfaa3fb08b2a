#pragma once

#include "gresly/model/inputs.hpp"

namespace gresly {

/// Gives each unrecognised document its kind, and puts the parts of a paste or a transcript in its place.
/// A command line becomes a `command` document, and what it printed follows with `command` set.
void recognise_documents(Inputs& inputs);

/// Whether a text is large, and sure to stay unrecognised and to be included or sourced by nothing.
bool is_no_evidence(std::string_view text, std::string_view name);

/// Whether the path is named as a backup is, by an editor, a package manager or a person.
bool is_old_copy(std::string_view path);

}  // namespace gresly
