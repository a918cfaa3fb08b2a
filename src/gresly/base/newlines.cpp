#include "gresly/base/newlines.hpp"

#include <algorithm>
#include <cstdint>

namespace gresly {

std::size_t count_newlines(std::string_view text) {
    // Blocks of a fixed size, with a sum that fits a byte, are counted with vector instructions.
    constexpr std::size_t block = 128;
    std::size_t count = 0;
    for (; text.size() >= block; text.remove_prefix(block)) {
        std::uint8_t in_block = 0;
        for (std::size_t at = 0; at < block; ++at) {
            in_block += text[at] == '\n' ? 1 : 0;
        }
        count += in_block;
    }
    return count + static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

}  // namespace gresly
