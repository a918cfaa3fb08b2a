#pragma once

#include "gresly/base/file.hpp"
#include "gresly/base/source.hpp"

namespace gresly {

inline constexpr std::string_view binary_file_error = "it is a binary file";

/// The text of an open file or pipe: unzipped, decoded and, for a large daemon log, cut down to the lines
/// that can matter. Fails on binary data and past the limits; the error does not repeat the path.
Result<Source> load_text(const Descriptor& file, std::string path);

}  // namespace gresly
