#pragma once

#include "gresly/read/shell/run.hpp"

#include <span>

namespace gresly::shell {

/// Whether `output_of` may know what a command prints.
bool has_known_output(std::string_view command);

/// What a command of a substitution prints, without its last newline. `input` is what the pipe gives it.
ShellText output_of(std::span<const ShellWord> words, const ShellText& input, const ShellScope& scope,
                    const ShellHost& host, Span at);

}  // namespace gresly::shell
