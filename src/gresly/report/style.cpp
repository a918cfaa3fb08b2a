#include "gresly/report/style.hpp"

#include <fmt/core.h>

namespace gresly {
namespace {

std::string_view escape_of(Tone tone) {
    switch (tone) {
    case Tone::error: return "1;31";
    case Tone::warning: return "1;33";
    case Tone::note: return "1;36";
    case Tone::good: return "1;32";
    case Tone::frame: return "1;34";
    case Tone::strong: break;
    }
    return "1";
}

}  // namespace

std::string Style::paint(Tone tone, std::string_view text) const {
    return colour ? fmt::format("\x1B[{}m{}\x1B[0m", escape_of(tone), text) : std::string(text);
}

}  // namespace gresly
