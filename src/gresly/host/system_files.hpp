#pragma once

#include <string>
#include <vector>

namespace gresly {

/// A small file of /proc or /sys, trimmed. Empty if it cannot be read.
std::string read_attribute(const std::string& path);
/// The sorted names in a folder. None if it cannot be read.
std::vector<std::string> names_in(const std::string& folder);
bool path_exists(const std::string& path);

}  // namespace gresly
