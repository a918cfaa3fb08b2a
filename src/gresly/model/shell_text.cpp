#include "gresly/model/shell_text.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>

namespace gresly {

ShellText::ShellText(std::string_view text, Span at, bool verbatim) : text_(text) {
    if (!text.empty()) {
        pieces_.push_back({.end = static_cast<std::uint32_t>(text.size()), .origin = at, .verbatim = verbatim});
    }
}

ShellText ShellText::written(std::string_view text, Span at) {
    return {text, at, at.has_text()};
}

ShellText ShellText::made(std::string_view text, Span at) {
    return {text, at, false};
}

ShellText ShellText::unknown(Span at) {
    return made({&unknown_mark, 1}, at);
}

void ShellText::append(const ShellText& other) {
    const auto offset = static_cast<std::uint32_t>(text_.size());
    for (Piece piece : other.pieces_) {
        piece.end += offset;
        pieces_.push_back(piece);
    }
    text_ += other.text_;
}

std::size_t ShellText::piece_at(std::size_t offset) const {
    const auto found = std::partition_point(pieces_.begin(), pieces_.end(),
                                            [offset](const Piece& piece) { return piece.end <= offset; });
    return static_cast<std::size_t>(found - pieces_.begin());
}

ShellText::Piece ShellText::clipped(std::size_t piece, std::size_t begin, std::size_t end) const {
    Piece result = pieces_[piece];
    const std::size_t start = piece == 0 ? 0 : pieces_[piece - 1].end;
    const std::size_t stop = std::min<std::size_t>(end, result.end);
    if (result.verbatim) {
        result.origin.end = result.origin.begin + static_cast<std::uint32_t>(stop - start);
        result.origin.begin += static_cast<std::uint32_t>(std::max(begin, start) - start);
    }
    result.end = static_cast<std::uint32_t>(stop - begin);
    return result;
}

ShellText ShellText::slice(std::size_t begin, std::size_t end) const {
    end = std::min(end, text_.size());
    ShellText result;
    if (begin >= end) {
        return result;
    }
    result.text_ = text_.substr(begin, end - begin);
    for (std::size_t piece = piece_at(begin), last = piece_at(end - 1); piece <= last; ++piece) {
        result.pieces_.push_back(clipped(piece, begin, end));
    }
    return result;
}

ShellText ShellText::expanded_at(Span at) const {
    ShellText result = *this;
    for (Piece& piece : result.pieces_) {
        if (!piece.origin.has_source()) {
            piece.origin = at;
        }
    }
    return result;
}

ShellText ShellText::as_assumed() const {
    ShellText result = *this;
    for (Piece& piece : result.pieces_) {
        piece.assumed = true;
    }
    return result;
}

bool ShellText::is_assumed() const {
    return std::ranges::any_of(pieces_, &Piece::assumed);
}

Span ShellText::span(std::size_t begin, std::size_t end) const {
    end = std::min(end, text_.size());
    if (begin >= end) {
        return {};
    }
    const Span first = clipped(piece_at(begin), begin, end).origin;
    const Span last = clipped(piece_at(end - 1), begin, end).origin;
    return first.source == last.source && first.end <= last.begin ? first.through(last) : first;
}

std::vector<Span> ShellText::expansions() const {
    std::vector<Span> result;
    for (const Piece& piece : pieces_) {
        if (!piece.verbatim && piece.origin.has_text()) {
            result.push_back(piece.origin);
        }
    }
    return result;
}

Fact<int> ShellText::number() const {
    const std::optional<int> value = parse_integer(text_);
    if (!value) {
        return {};
    }
    return is_assumed() ? Fact<int>::assumed(*value, span()) : Fact<int>::known(*value, span());
}

}  // namespace gresly
