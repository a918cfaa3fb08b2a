#include "gresly/base/source.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>

namespace gresly {
namespace {

std::uint32_t begin_in_parent(const std::vector<Stretch>& stretches, std::uint32_t offset) {
    const auto stretch = std::ranges::upper_bound(stretches, offset, {}, &Stretch::end);
    if (stretch == stretches.end()) {
        return stretches.back().origin.end;
    }
    return stretch->origin.begin + (stretch->verbatim ? offset - stretch->begin : 0);
}

std::uint32_t end_in_parent(const std::vector<Stretch>& stretches, std::uint32_t offset) {
    const auto stretch = std::ranges::lower_bound(stretches, offset, {}, &Stretch::end);
    if (stretch == stretches.end()) {
        return stretches.back().origin.end;
    }
    return stretch->origin.end - (stretch->verbatim ? stretch->end - offset : 0);
}

Span span_in_parent(const Source& source, Span span) {
    if (!span.has_text() || source.stretches.empty()) {
        return Span::whole_file(source.parent);
    }
    const std::uint32_t end = end_in_parent(source.stretches, span.end);
    if (span.begin == span.end) {
        const std::uint32_t point = span.begin == 0 ? source.stretches.front().origin.begin : end;
        return {source.parent, point, point};
    }
    const std::uint32_t begin = begin_in_parent(source.stretches, span.begin);
    return {source.parent, begin, std::max(begin, end)};
}

}  // namespace

SourceId SourceSet::add(Source source) {
    entries_.push_back({.source = std::move(source)});
    return static_cast<SourceId>(entries_.size() - 1);
}

SourceId SourceSet::add(std::string path, std::string text) {
    return add({.path = std::move(path), .text = std::move(text)});
}

void SourceSet::overwrite(const std::function<void(std::span<char>)>& change) {
    for (Entry& entry : entries_) {
        change(entry.source.text);
    }
}

const Source& SourceSet::operator[](SourceId id) const {
    return entries_.at(static_cast<std::size_t>(id)).source;
}

std::string_view SourceSet::text(Span span) const {
    return span.has_text() ? content(span.source).substr(span.begin, span.end - span.begin) : "";
}

Span SourceSet::span_of(SourceId id, std::string_view part) const {
    return SourceView(*this, id).span_of(part);
}

Span SourceSet::line_of(Span span) const {
    if (!span.has_text()) {
        return span;
    }
    const std::string_view all = content(span.source);
    const std::size_t start = all.substr(0, span.begin).rfind('\n') + 1;
    std::string_view line = all.substr(start, all.find('\n', start) - start);
    if (line.ends_with('\r')) {
        line.remove_suffix(1);
    }
    return span_of(span.source, line);
}

Span SourceSet::original(Span span) const {
    while (span.has_source() && (*this)[span.source].parent != SourceId::none) {
        span = span_in_parent((*this)[span.source], span);
    }
    return span;
}

std::size_t SourceSet::line_index(Span span) const {
    const Entry& entry = entries_.at(static_cast<std::size_t>(span.source));
    if (entry.line_starts.empty()) {
        const std::string_view all = entry.source.text;
        std::size_t start = 0;
        while (entry.line_starts.empty() || start != 0) {
            entry.line_starts.push_back(static_cast<std::uint32_t>(start));
            start = all.find('\n', start) + 1;
        }
    }
    const auto next = std::ranges::upper_bound(entry.line_starts, span.begin);
    return static_cast<std::size_t>(next - entry.line_starts.begin()) - 1;
}

Location SourceSet::locate(Span span) const {
    span = original(span);
    if (!span.has_source()) {
        return {};
    }
    const Source& source = (*this)[span.source];
    if (!span.has_text()) {
        return {.path = source.path};
    }
    const std::size_t index = line_index(span);
    const std::size_t line = index < source.line_numbers.size() ? source.line_numbers[index] : index + 1;
    const std::string_view before = text({span.source, line_of(span).begin, span.begin});
    return {source.path, static_cast<int>(line), static_cast<int>(count_characters(before)) + 1};
}

Span SourceView::span_of(std::string_view part) const {
    const auto begin = static_cast<std::uint32_t>(part.data() - text.data());
    return {id, begin, begin + static_cast<std::uint32_t>(part.size())};
}

Derivation::Derivation(const SourceSet& sources, SourceId parent)
    : parent_text_(sources.content(parent)),
      result_{.path = sources[parent].path, .storage = sources[parent].storage, .parent = parent} {}

void Derivation::copy(Span piece) {
    append(piece, parent_text_.substr(piece.begin, piece.end - piece.begin), true);
}

void Derivation::replace(Span piece, std::string_view text) {
    append(piece, text, false);
}

void Derivation::append(Span piece, std::string_view text, bool verbatim) {
    if (text.empty()) {
        return;
    }
    const auto begin = static_cast<std::uint32_t>(result_.text.size());
    result_.text += text;
    const auto end = static_cast<std::uint32_t>(result_.text.size());
    std::vector<Stretch>& stretches = result_.stretches;
    if (verbatim && !stretches.empty() && stretches.back().verbatim && stretches.back().origin.end == piece.begin) {
        stretches.back().end = end;
        stretches.back().origin.end = piece.end;
    } else {
        stretches.push_back({begin, end, piece, verbatim});
    }
}

}  // namespace gresly
