#include "gresly/base/encoding.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>
#include <bit>

namespace gresly {
namespace {

constexpr std::size_t sample_bytes = 4096;

char32_t unit_at(std::string_view bytes, std::size_t offset, std::endian order) {
    const char32_t first = static_cast<unsigned char>(bytes[offset]);
    const char32_t second = static_cast<unsigned char>(bytes[offset + 1]);
    return order == std::endian::little ? first | (second << 8U) : (first << 8U) | second;
}

bool is_utf16(std::string_view bytes, std::endian order) {
    const std::size_t units = std::min(bytes.size(), sample_bytes) / 2;
    std::size_t ascii = 0;
    for (std::size_t i = 0; i < units; ++i) {
        const char32_t unit = unit_at(bytes, 2 * i, order);
        ascii += unit >= '\t' && unit < 0x7F ? 1 : 0;
    }
    return units > 0 && (unit_at(bytes, 0, order) == 0xFEFF || (units > 2 && 10 * ascii >= 9 * units));
}

void append_utf8(std::string& text, char32_t code) {
    if (code < 0x80) {
        text += static_cast<char>(code);
        return;
    }
    const unsigned tail = 1U + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
    text += static_cast<char>((0xFF80U >> tail) | (code >> (6 * tail)));
    for (unsigned i = tail; i-- > 0;) {
        text += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3FU));
    }
}

std::string to_utf8(std::string_view bytes, std::endian order) {
    std::string text;
    for (std::size_t i = unit_at(bytes, 0, order) == 0xFEFF ? 2 : 0; i + 1 < bytes.size(); i += 2) {
        char32_t code = unit_at(bytes, i, order);
        const char32_t next = i + 3 < bytes.size() ? unit_at(bytes, i + 2, order) : 0;
        if ((code & 0xFC00U) == 0xD800 && (next & 0xFC00U) == 0xDC00) {
            code = 0x10000 + ((code & 0x3FFU) << 10U) + (next & 0x3FFU);
            i += 2;
        }
        append_utf8(text, code);
    }
    return text;
}

}  // namespace

std::optional<std::string> decode_utf16(std::string_view bytes) {
    for (const std::endian order : {std::endian::little, std::endian::big}) {
        if (is_utf16(bytes, order)) {
            return to_utf8(bytes, order);
        }
    }
    return std::nullopt;
}

bool looks_binary(std::string_view bytes) {
    const std::string_view sample = bytes.substr(0, sample_bytes);
    const auto is_control = [](char c) { return static_cast<unsigned char>(c) < 0x20 && !is_space(c) && c != '\x1B'; };
    // A few are let through: transcripts hold backspaces and bells, and a crash leaves NULs in a log.
    const auto controls = static_cast<std::size_t>(std::ranges::count_if(sample, is_control));
    return controls > 2 && 16 * controls > sample.size();
}

}  // namespace gresly
