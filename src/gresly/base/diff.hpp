#pragma once

#include <string>
#include <string_view>

namespace gresly {

/// The hunks of a unified diff, with that many lines of context. Meant for small edits to large files: it takes
/// linear time, and is always right but not always the shortest.
std::string unified_hunks(std::string_view old_text, std::string_view new_text, std::size_t context_lines = 3);

}  // namespace gresly
