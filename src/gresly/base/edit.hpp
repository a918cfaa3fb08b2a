#pragma once

#include "gresly/base/source.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// Replaces a span. Write line ends as "\n": they are changed to the file's own.
struct Edit {
    Span at;
    std::string text;

    auto operator<=>(const Edit&) const = default;
};

/// Whether two edits cannot both be made. Equal edits count as one and do not conflict.
bool conflict(const Edit& left, const Edit& right);

/// Removes the lines that a span touches, with their line ends.
Edit remove_lines(const SourceSet& sources, Span span);
/// Removes a word and the blanks before it, or after it if it is the first of its line.
Edit remove_word(const SourceSet& sources, Span word);
/// Adds a line below the one on which a span ends; for a whole file, at its end.
Edit add_line_after(const SourceSet& sources, Span span, std::string_view line);
Edit add_line_before(const SourceSet& sources, Span span, std::string_view line);

/// Removes the CR of each CRLF.
std::vector<Edit> remove_carriage_returns(const SourceSet& sources, SourceId source);

/// The blanks and line ends before a span, back to the last other character.
Span gap_before(const SourceSet& sources, Span span);
/// A line end at the start of a file.
char character_before(const SourceSet& sources, Span gap);

/// The blanks and line ends that a file starts with.
Span leading_blanks(const SourceSet& sources, SourceId source);

/// Where two files first differ. Nothing if they are equal.
std::optional<std::uint32_t> first_difference(const SourceSet& sources, SourceId left, SourceId right);

/// The edit's text with the line ends of its file.
std::string replacement_text(const SourceSet& sources, const Edit& edit);

/// A source with the edits made. They must all lie in it and must not conflict.
Source apply_edits(const SourceSet& sources, SourceId source, std::vector<Edit> edits);

}  // namespace gresly
