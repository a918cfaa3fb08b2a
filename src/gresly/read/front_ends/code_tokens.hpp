#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// A piece of Python or Ruby. Comments and blanks make none.
struct CodeToken {
    enum class Kind : std::uint8_t { name, number, string, sign };

    Kind kind = Kind::sign;
    /// As it is written.
    std::string_view text;
    /// Of a string: what stands between its quotes, and its value with a hole for each interpolation.
    std::string_view inner;
    std::string value;
    bool starts_line = false;

    [[nodiscard]] bool is(std::string_view sign) const { return kind == Kind::sign && text == sign; }
};

std::vector<CodeToken> code_tokens(std::string_view text);

}  // namespace gresly
