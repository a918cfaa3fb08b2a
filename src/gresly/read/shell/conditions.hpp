#pragma once

#include "gresly/model/shell_text.hpp"

#include <optional>
#include <span>

namespace gresly::shell {

/// The truth of the arguments of `test`, or of `[[ ]]`, in which the right side of `==` is a pattern. Nothing if
/// it turns on a file, on an unknown or assumed value, or on an operator outside the subset.
std::optional<bool> test_holds(std::span<const ShellText> words, bool has_patterns);

}  // namespace gresly::shell
