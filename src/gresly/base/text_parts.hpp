#pragma once

#include <memory>
#include <string_view>

namespace gresly {

// `part` must be a view into `text`, as a pattern's groups are.

inline std::string_view text_before(std::string_view text, std::string_view part) {
    return {std::to_address(text.begin()), std::to_address(part.begin())};
}

inline std::string_view text_after(std::string_view text, std::string_view part) {
    return {std::to_address(part.end()), std::to_address(text.end())};
}

/// From the start of one view to the end of a later one into the same text.
inline std::string_view text_through(std::string_view first, std::string_view last) {
    return {std::to_address(first.begin()), std::to_address(last.end())};
}

}  // namespace gresly
