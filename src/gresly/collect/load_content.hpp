#pragma once

#include "gresly/base/input_stream.hpp"
#include "gresly/model/inputs.hpp"
#include <string>

namespace gresly {

enum class Archives : std::uint8_t {
    /// The user named the file.
    open,
    /// It lies in a folder, where an archive is a backup or a data set.
    leave,
};

/// Adds what one file holds: a text, a compressed text, a mail with its attachments, or the files of an archive. What
/// cannot be read of those is added to `inputs.skipped`. The error does not repeat the path.
Result<> load_content(Inputs& inputs, InputStream& stream, const std::string& path, const Document& document,
                      Archives archives);

}  // namespace gresly
