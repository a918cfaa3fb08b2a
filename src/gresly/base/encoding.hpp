#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gresly {

/// The text as UTF-8, if the bytes are sound UTF-16 with a byte order mark.
std::optional<std::string> decode_utf16(std::string_view bytes);

/// Whether these first bytes of a file are not text.
bool looks_binary(std::string_view bytes);

}  // namespace gresly
