#pragma once

#include <string_view>

namespace gresly {

/// Fast enough for a log of gigabytes.
std::size_t count_newlines(std::string_view text);

}  // namespace gresly
