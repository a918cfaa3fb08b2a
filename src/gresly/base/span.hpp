#pragma once

#include <compare>
#include <cstdint>
#include <limits>

namespace gresly {

enum class SourceId : std::uint32_t { none = std::numeric_limits<std::uint32_t>::max() };

/// A range of bytes in a source. The default points nowhere.
struct Span {
    static constexpr std::uint32_t no_offset = std::numeric_limits<std::uint32_t>::max();

    SourceId source = SourceId::none;
    std::uint32_t begin = no_offset;
    std::uint32_t end = no_offset;

    /// The file as such, for something that it lacks.
    static Span whole_file(SourceId source) { return {.source = source}; }

    [[nodiscard]] bool has_source() const { return source != SourceId::none; }
    [[nodiscard]] bool has_text() const { return begin != no_offset; }
    /// Empty spans, where text can be inserted.
    [[nodiscard]] Span before() const { return {source, begin, begin}; }
    [[nodiscard]] Span after() const { return {source, end, end}; }
    [[nodiscard]] Span through(Span last) const { return {source, begin, last.end}; }
    [[nodiscard]] bool contains(Span inner) const {
        return source == inner.source && begin <= inner.begin && inner.end <= end;
    }

    auto operator<=>(const Span&) const = default;
};

/// A value and the text that it was read from.
template <typename T> struct Located {
    T value{};
    Span at;
};

}  // namespace gresly
