#pragma once

#include "gresly/base/input_stream.hpp"
#include "gresly/base/source.hpp"

namespace gresly {

/// Whether most of the first lines open with a time stamp, as Slurm's and the journal's do.
bool starts_like_log(std::string_view head);

/// Reads the rest of a log whose head is in `log`, and keeps only the latest lines that can matter,
/// each message once. Memory stays bounded, whatever the log's size.
Result<> condense_log(InputStream& stream, Source& log);

}  // namespace gresly
