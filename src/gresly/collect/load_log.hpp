#pragma once

#include "gresly/base/input_stream.hpp"
#include "gresly/base/source.hpp"

namespace gresly {

/// Whether most of the first lines open with a time stamp, as Slurm's and the journal's do.
bool starts_like_log(std::string_view head);

/// Reads the rest of a log whose head is in `log`, and keeps only the latest lines that can matter,
/// each message once. Memory stays bounded, whatever the log's size. About `end_bytes` of its start and of its end are
/// kept whole. Of a line that a progress bar redraws, each drawing counts as a line.
Result<> condense_log(InputStream& stream, Source& log, std::size_t end_bytes);

}  // namespace gresly
