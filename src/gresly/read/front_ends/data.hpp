#pragma once

#include "gresly/base/span.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// A value written in YAML, JSON, Python or Ruby, with its place.
struct Datum {
    enum class Kind : std::uint8_t { null, text, list, map };

    /// Stands in `text` for what a program would compute.
    static constexpr char hole = '\x01';

    Kind kind = Kind::null;
    /// A string's value; a number, `true` or `false` as it is written.
    std::string text;
    /// Without and with its quotes.
    Span at;
    Span outer;
    /// Its name in the map or call that holds it.
    std::string key;
    Span key_at;
    std::vector<Datum> items;

    static Datum computed(Span at) { return {.kind = Kind::text, .text = {hole}, .at = at, .outer = at}; }

    [[nodiscard]] bool is_computed() const { return text.find(hole) != std::string::npos; }
    /// The last member of that name that is not null, or else a null.
    const Datum& operator[](std::string_view name) const {
        static const Datum none;
        const auto found =
            std::find_if(items.rbegin(), items.rend(), [name](const Datum& item) { return item.key == name && item; });
        return found == items.rend() ? none : *found;
    }
    explicit operator bool() const { return kind != Kind::null; }
};

}  // namespace gresly
