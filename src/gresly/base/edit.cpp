#include "gresly/base/edit.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>

namespace gresly {
namespace {

/// Where the line after the span's last one starts, or the end of the text.
std::uint32_t start_of_next_line(std::string_view text, Span span) {
    const std::size_t last = span.end > span.begin ? span.end - 1 : span.end;
    const std::size_t newline = span.has_text() ? text.find('\n', last) : std::string_view::npos;
    return static_cast<std::uint32_t>(newline == std::string_view::npos ? text.size() : newline + 1);
}

}  // namespace

bool conflict(const Edit& left, const Edit& right) {
    if (left.at.source != right.at.source || left == right) {
        return false;
    }
    return left.at.begin == right.at.begin || (left.at.begin < right.at.end && right.at.begin < left.at.end);
}

Edit remove_lines(const SourceSet& sources, Span span) {
    return {.at = {span.source, sources.line_of(span).begin, start_of_next_line(sources.content(span.source), span)}};
}

Edit remove_word(const SourceSet& sources, Span word) {
    const std::string_view text = sources.content(word.source);
    const auto is_blank = [&](std::uint32_t offset) { return text[offset] == ' ' || text[offset] == '\t'; };
    Span gap = word;
    while (gap.begin > 0 && is_blank(gap.begin - 1)) {
        --gap.begin;
    }
    if (gap.begin > 0 && text[gap.begin - 1] != '\n') {
        return {.at = gap};
    }
    while (word.end < text.size() && is_blank(word.end)) {
        ++word.end;
    }
    return {.at = word};
}

Edit add_line_after(const SourceSet& sources, Span span, std::string_view line) {
    const std::string_view text = sources.content(span.source);
    const std::uint32_t point = start_of_next_line(text, span);
    const bool line_is_open = point > 0 && text[point - 1] != '\n';
    return {{span.source, point, point}, line_is_open ? "\n" + std::string(line) : std::string(line) + "\n"};
}

Edit add_line_before(const SourceSet& sources, Span span, std::string_view line) {
    const std::uint32_t point = span.has_text() ? sources.line_of(span).begin : 0;
    return {{span.source, point, point}, std::string(line) + "\n"};
}

std::string replacement_text(const SourceSet& sources, const Edit& edit) {
    const std::string_view text = sources.content(edit.at.source);
    const std::size_t newline = text.find('\n');
    const bool crlf = newline != std::string_view::npos && newline > 0 && text[newline - 1] == '\r';
    // An edit that replaces a carriage return is about the line ends themselves.
    const bool keeps_line_ends = !contains(sources.text(edit.at), "\r");
    return crlf && keeps_line_ends ? replace_all(edit.text, "\n", "\r\n") : edit.text;
}

Source apply_edits(const SourceSet& sources, SourceId source, std::vector<Edit> edits) {
    std::ranges::sort(edits);
    edits.erase(std::unique(edits.begin(), edits.end()), edits.end());
    Derivation edited(sources, source);
    std::uint32_t done = 0;
    for (const Edit& edit : edits) {
        edited.copy({source, done, edit.at.begin});
        edited.replace(edit.at, replacement_text(sources, edit));
        done = edit.at.end;
    }
    edited.copy({source, done, static_cast<std::uint32_t>(sources.content(source).size())});
    return std::move(edited).finish();
}

Span gap_before(const SourceSet& sources, Span span) {
    const std::string_view text = sources.content(span.source).substr(0, span.begin);
    return {span.source, static_cast<std::uint32_t>(text.find_last_not_of(" \t\r\n") + 1), span.begin};
}

char character_before(const SourceSet& sources, Span gap) {
    return gap.begin == 0 ? '\n' : sources.content(gap.source)[gap.begin - 1];
}

std::vector<Edit> remove_carriage_returns(const SourceSet& sources, SourceId source) {
    const SourceView view(sources, source);
    std::vector<Edit> edits;
    for (auto at = view.text.find("\r\n"); at != std::string_view::npos; at = view.text.find("\r\n", at + 2)) {
        edits.push_back({view.span_of(view.text.substr(at, 1)), ""});
    }
    return edits;
}

Span leading_blanks(const SourceSet& sources, SourceId source) {
    const std::string_view text = sources.content(source);
    return sources.span_of(source, text.substr(0, text.find_first_not_of(" \t\r\n")));
}

std::optional<std::uint32_t> first_difference(const SourceSet& sources, SourceId left, SourceId right) {
    const std::string_view text = sources.content(left);
    const auto offset = std::ranges::mismatch(text, sources.content(right)).in1 - text.begin();
    return text == sources.content(right) ? std::nullopt : std::optional(static_cast<std::uint32_t>(offset));
}

}  // namespace gresly
