#pragma once

#include "gresly/base/result.hpp"

#include <string>
#include <vector>

namespace gresly {

/// Parses gresly's own command line, without the program's name, and runs the command that it names.
Result<int> run_command_line(std::vector<std::string> words);

}  // namespace gresly
