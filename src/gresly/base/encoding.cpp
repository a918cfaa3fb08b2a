#include "gresly/base/encoding.hpp"

#include "gresly/base/text.hpp"
#include <algorithm>
#include <cstdint>
#include <iconv.h>

namespace gresly {

std::optional<std::string> decode_utf16(std::string_view bytes) {
    if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) {
        return std::nullopt;
    }
    std::string input(bytes);
    std::string text(2 * bytes.size(), '\0');
    char* from = input.data();
    char* to = text.data();
    std::size_t left = input.size();
    std::size_t room = text.size();
    iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
        return std::nullopt;
    }
    ::iconv(converter, &from, &left, &to, &room);
    ::iconv_close(converter);
    text.resize(text.size() - room);
    return left == 0 ? std::optional(std::move(text)) : std::nullopt;
}

bool looks_binary(std::string_view bytes) {
    constexpr std::size_t sample_bytes = 4096;
    const std::string_view sample = bytes.substr(0, sample_bytes);
    const auto is_control = [](char c) { return static_cast<unsigned char>(c) < 0x20 && !is_space(c) && c != '\x1B'; };
    // A few are let through: transcripts hold backspaces and bells, and a crash leaves NULs in a log.
    const auto controls = static_cast<std::size_t>(std::ranges::count_if(sample, is_control));
    return controls > 2 && 16 * controls > sample.size();
}

}  // namespace gresly
