#pragma once

#include "gresly/model/program_source.hpp"
#include "gresly/model/shell_text.hpp"

namespace gresly {

/// Reads Python as text: a file, or the argument of `python -c`.
ProgramSource read_python(const ShellText& text);

}  // namespace gresly
