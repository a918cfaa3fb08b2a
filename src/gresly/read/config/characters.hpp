#pragma once

#include "gresly/base/source.hpp"
#include "gresly/model/config.hpp"

namespace gresly {

/// Adds the characters of a text that look like others or like nothing, and any line end that is CR alone.
void find_odd_characters(SourceView text, ConfigFile& file);

}  // namespace gresly
