#pragma once

#include "gresly/base/input_stream.hpp"
#include "gresly/base/source.hpp"

namespace gresly {

inline constexpr std::string_view binary_file_error = "it is a binary file";

/// The stream's text, decoded. A large log or output is cut down to the lines that can matter. Fails on binary data
/// and past the limits; the error does not repeat the path.
Result<Source> load_text(InputStream& stream, std::string path);

}  // namespace gresly
