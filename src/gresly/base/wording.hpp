#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gresly {

/// "1 GPU", "3 GPUs".
std::string counted(std::int64_t count, std::string_view noun);
/// "a", "a and b", "a, b and c".
std::string listed(std::span<const std::string> items, std::string_view conjunction = "and");
/// The candidate that `word` is probably a mistyping of. Case is ignored.
std::optional<std::string_view> nearest_word(std::string_view word, std::span<const std::string_view> candidates);

/// Text that is safe to show on one line of a terminal: a tab becomes a space, and any other control
/// character or invalid byte becomes U+FFFD.
std::string printable(std::string_view text);
/// One word for a POSIX shell, quoted only if it needs to be.
std::string shell_quoted(std::string_view word);

}  // namespace gresly
