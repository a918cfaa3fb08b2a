#include "gresly/base/json.hpp"

#include "gresly/base/limits.hpp"

#include <nlohmann/json.hpp>

namespace gresly {
namespace {

bool json_nests_too_deeply(std::string_view text) {
    int depth = 0;
    bool in_string = false;
    for (std::size_t i = 0; i < text.size() && depth <= limits::nesting; ++i) {
        if (text[i] == '"') {
            in_string = !in_string;
        } else if (in_string) {
            i += text[i] == '\\' ? 1 : 0;
        } else if (text[i] == '[' || text[i] == '{') {
            ++depth;
        } else if (text[i] == ']' || text[i] == '}') {
            --depth;
        }
    }
    return depth > limits::nesting;
}

}  // namespace

Result<Json> parse_json(std::string_view text) {
    if (json_nests_too_deeply(text)) {
        return fail("its JSON nests more than {} levels deep", limits::nesting);
    }
    try {
        return Json::parse(text);
    } catch (const Json::parse_error& error) {
        return fail("it is not valid JSON (at byte {})", error.byte);
    } catch (const Json::out_of_range&) {
        return fail("its JSON holds a number that is out of range");
    }
}

Json text_or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

std::string format_json(const Json& value) {
    return value.dump(1, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace gresly
