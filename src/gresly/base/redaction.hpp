#pragma once

#include "gresly/base/source.hpp"
#include <string>
#include <string_view>

namespace gresly {

// One search for passwords, tokens and keys serves all that gresly writes or prints.

inline constexpr std::string_view removed_mark = "REMOVED";

bool has_secret(std::string_view text);

/// The text with `removed_mark` in place of each secret. Lines keep their numbers.
std::string without_secrets(std::string_view text);

/// Overwrites the secrets of all sources with stars, so that no message can quote one. Spans stay valid.
void hide_secrets(SourceSet& sources);

}  // namespace gresly
