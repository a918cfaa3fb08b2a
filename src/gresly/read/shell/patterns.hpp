#pragma once

#include "gresly/read/shell/syntax.hpp"

#include <optional>
#include <vector>

namespace gresly::shell {

/// Whether all of `text` fits a pattern with `*`, `?` and `[]`. Nothing if that cannot be told.
std::optional<bool> matches(const ShellText& text, const ShellText& pattern);

/// Puts a backslash before whatever is special in a pattern.
ShellText escaped_for_pattern(const ShellText& text);

/// Applies a modifier that drops or replaces what a pattern matches.
ShellText rewritten(const ShellText& text, Modifier modifier, const ShellText& pattern, const ShellText& replacement);

/// The words that `{a,b}` and `{1..4}` stand for. Nothing if there are more than `most`.
std::optional<std::vector<Word>> expand_braces(const Word& word, std::size_t most);

/// The numbers from `first` to `last`, but no more than `most`.
std::vector<ShellText> number_sequence(int first, int step, int last, std::size_t most, Span at);

}  // namespace gresly::shell
