#pragma once

#include "gresly/read/shell/scope.hpp"

namespace gresly::shell {

/// The value of what stands inside `$(( ))`, after expansion. Its assignments are made in `scope`.
ShellText calculate(const ShellText& expression, ShellScope& scope, Span at);

}  // namespace gresly::shell
