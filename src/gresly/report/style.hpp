#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gresly {

enum class Tone : std::uint8_t { error, warning, note, good, frame, strong };

/// Colours text, or leaves it plain.
struct Style {
    bool colour = false;

    [[nodiscard]] std::string paint(Tone tone, std::string_view text) const;
};

}  // namespace gresly
