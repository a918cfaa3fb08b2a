#include "gresly/model/file_pattern.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>

namespace gresly {

std::string fill_file_pattern(std::string_view pattern, const FileNamePart& part_for) {
    constexpr int widest = 10;
    // A backslash turns all codes off.
    if (contains(pattern, "\\")) {
        return replace_all(pattern, "\\", "");
    }
    std::string name;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        std::optional<std::string> part;
        const std::size_t code = pattern[i] == '%' ? pattern.find_first_not_of("0123456789", i + 1) : pattern.size();
        if (code < pattern.size()) {
            const int width = parse_integer(pattern.substr(i + 1, code - i - 1)).value_or(1);
            part = pattern[code] == '%' ? "%" : part_for(pattern[code], std::clamp(width, 1, widest));
        }
        name += part.value_or(std::string(1, pattern[i]));
        i = part ? code : i;
    }
    return name;
}

}  // namespace gresly
