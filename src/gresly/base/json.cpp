#include "gresly/base/json.hpp"

#include <nlohmann/json.hpp>

namespace gresly {

Json text_or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

std::string format_json(const Json& value) {
    return value.dump(1, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace gresly
