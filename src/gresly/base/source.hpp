#pragma once

#include "gresly/base/span.hpp"

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// How a file was stored. Its text is held as bytes for `plain` and decoded otherwise.
enum class Storage : std::uint8_t { plain, utf16, packed };

/// Says which part of the parent a stretch of derived text stands for.
struct Stretch {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    Span origin;
    bool verbatim = true;
};

/// Text that gresly read, or text derived from it: a part of a paste, or a file with a fix tried.
struct Source {
    /// As the user gave it; a derived source has its parent's.
    std::string path;
    std::string text;
    Storage storage = Storage::plain;
    /// The real number of each line, where only some lines of a large log were kept.
    std::vector<std::uint32_t> line_numbers;
    SourceId parent = SourceId::none;
    std::vector<Stretch> stretches;
};

/// A place as the user sees it. Lines and columns start at 1; columns count characters.
struct Location {
    std::string_view path;
    std::optional<int> line;
    int column = 1;
};

/// All text of one run. It only grows, so spans and views stay valid.
class SourceSet {
public:
    SourceId add(Source source);
    SourceId add(std::string path, std::string text);
    /// Lets `change` overwrite bytes of each text. It must leave line ends where they are.
    void overwrite(const std::function<void(std::span<char>)>& change);

    [[nodiscard]] const Source& operator[](SourceId id) const;
    [[nodiscard]] std::string_view content(SourceId id) const { return (*this)[id].text; }
    [[nodiscard]] std::string_view text(Span span) const;
    /// All of its text.
    [[nodiscard]] Span whole(SourceId id) const { return span_of(id, content(id)); }
    /// The span of `part`, which must be a view into the source's text.
    [[nodiscard]] Span span_of(SourceId id, std::string_view part) const;
    /// The line on which a span starts, without its line end.
    [[nodiscard]] Span line_of(Span span) const;
    /// The same place in the text that was first read.
    [[nodiscard]] Span original(Span span) const;
    [[nodiscard]] Location locate(Span span) const;

private:
    struct Entry {
        Source source;
        /// Built on first use: most sources are never pointed at.
        mutable std::vector<std::uint32_t> line_starts;
    };

    [[nodiscard]] std::size_t line_index(Span span) const;

    std::deque<Entry> entries_;
};

/// One source as a reader sees it.
struct SourceView {
    SourceId id = SourceId::none;
    std::string_view text;

    SourceView() = default;
    SourceView(const SourceSet& sources, SourceId source) : id(source), text(sources.content(source)) {}

    /// The span of `part`, which must be a view into `text`.
    [[nodiscard]] Span span_of(std::string_view part) const;
};

/// Builds a source out of pieces of another, remembering where each came from.
class Derivation {
public:
    Derivation(const SourceSet& sources, SourceId parent);

    void copy(Span piece);
    /// Appends `text` in place of `piece`, which may be empty.
    void replace(Span piece, std::string_view text);
    [[nodiscard]] std::string_view text() const { return result_.text; }
    [[nodiscard]] Source finish() && { return std::move(result_); }

private:
    void append(Span piece, std::string_view text, bool verbatim);

    std::string_view parent_text_;
    Source result_;
};

}  // namespace gresly
