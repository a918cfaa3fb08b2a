#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace gresly {

/// Include <nlohmann/json.hpp> in the few sources that use one: it is slow to compile.
using Json = nlohmann::ordered_json;

/// Null for an empty text.
Json text_or_null(const std::string& text);
/// Indented ASCII with a final newline. Invalid UTF-8 is replaced.
std::string format_json(const Json& value);

}  // namespace gresly
