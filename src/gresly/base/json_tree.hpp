#pragma once

#include "gresly/base/result.hpp"
#include "gresly/base/source.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// A JSON value that knows where it stands in its source, which `Json` does not.
struct JsonNode {
    enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

    Kind kind = Kind::null;
    /// Its name in the object that holds it.
    std::string key;
    /// A string's value, or a number or a boolean as it is written.
    std::string text;
    Span at;
    /// Elements or members, in order.
    std::vector<JsonNode> children;

    /// The member, or a null that stands nowhere.
    const JsonNode& operator[](std::string_view name) const;
    explicit operator bool() const { return kind != Kind::null; }
    [[nodiscard]] bool is(Kind wanted) const { return kind == wanted; }
    [[nodiscard]] std::optional<std::int64_t> integer() const;
};

/// Fails on bad syntax and past `limits::nesting`.
Result<JsonNode> parse_json_tree(SourceView source);

}  // namespace gresly
