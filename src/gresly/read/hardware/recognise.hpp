#pragma once

#include <string_view>

namespace gresly {

/// Whether the text holds a hardware listing that gresly reads.
bool looks_like_hardware(std::string_view text);

}  // namespace gresly
