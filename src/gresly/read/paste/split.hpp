#pragma once

#include "gresly/model/inputs.hpp"

#include <optional>
#include <vector>

namespace gresly {

/// The files, commands, outputs and prose of a mail, a forum post or a transcript, each with a source of its own
/// that leads back to the user's lines. Prose comes last. Nothing if the text is just one file or output.
std::optional<std::vector<Document>> split_paste(SourceSet& sources, const Document& paste);

}  // namespace gresly
