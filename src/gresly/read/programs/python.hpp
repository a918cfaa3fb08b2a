#pragma once

#include "gresly/model/program_source.hpp"
#include "gresly/model/shell_text.hpp"
#include <span>
#include <string>
#include <vector>

namespace gresly {

/// One of the program's own modules.
struct PythonModule {
    /// As `imported_files` gives it.
    std::string path;
    ShellText text;
};

/// Reads Python as text: a file, or the argument of `python -c`.
ProgramSource read_python(const ShellText& text, std::span<const PythonModule> modules = {});

/// The files that a text's imports may name, below some folder of Python's path.
std::vector<std::string> imported_files(std::string_view text);

}  // namespace gresly
