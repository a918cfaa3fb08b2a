#pragma once

#include "gresly/read/paste/blocks.hpp"

#include <span>
#include <vector>

namespace gresly {

/// One line as its author wrote it: the pieces that a mailer broke it into.
using WholeLine = std::vector<std::string_view>;

/// Whether `line` opens with a key that follows NodeName=, PartitionName= or Name=, and begins no line of its own.
bool continues_record(std::string_view start, std::string_view line);

/// Whether a mailer has broken the long lines of this text, as its sentences or its quoting show.
bool is_hard_wrapped(std::span<const PasteLine> lines);

/// A block's lines, less their common indentation and the marks of omission, with wrapped lines joined.
std::vector<WholeLine> unwrap(const Block& block, bool hard_wrapped);

/// Adds a source of these lines. A piece that is no view into `parent` must stand before one that is.
SourceId derive_lines(SourceSet& sources, SourceId parent, std::span<const WholeLine> lines);

}  // namespace gresly
