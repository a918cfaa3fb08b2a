#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gresly {

/// The text as UTF-8, if the bytes are UTF-16 of either byte order, with or without a mark.
std::optional<std::string> decode_utf16(std::string_view bytes);

/// Whether these first bytes of a file are not text.
bool looks_binary(std::string_view bytes);

}  // namespace gresly
