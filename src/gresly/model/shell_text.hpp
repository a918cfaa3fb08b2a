#pragma once

#include "gresly/model/fact.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// Text on its way through a shell. Each piece remembers where it was written, however often it is
/// put into a variable or read again by `bash -c`, and a piece may be unknown.
class ShellText {
public:
    /// Stands for text that cannot be told. No shell word can hold this byte.
    static constexpr char unknown_mark = '\0';

    ShellText() = default;
    /// `at` is the place of exactly these bytes.
    static ShellText written(std::string_view text, Span at);
    /// The result of whatever stands at `at`.
    static ShellText made(std::string_view text, Span at = {});
    static ShellText unknown(Span at = {});

    void append(const ShellText& other);
    [[nodiscard]] ShellText slice(std::size_t begin, std::size_t end = std::string::npos) const;
    /// Gives a place to the pieces that have none, such as the value of one of Slurm's variables.
    [[nodiscard]] ShellText expanded_at(Span at) const;
    /// The same text as a default, which the submitter's environment or arguments may override.
    [[nodiscard]] ShellText as_assumed() const;

    [[nodiscard]] std::string_view view() const { return text_; }
    [[nodiscard]] bool empty() const { return text_.empty(); }
    [[nodiscard]] std::size_t size() const { return text_.size(); }
    [[nodiscard]] bool is_known() const { return text_.find(unknown_mark) == std::string::npos; }
    [[nodiscard]] bool is_assumed() const;
    /// From the first piece to the last, or only the first where they do not follow each other in one file.
    [[nodiscard]] Span span(std::size_t begin = 0, std::size_t end = std::string::npos) const;
    /// The expansions whose results it holds.
    [[nodiscard]] std::vector<Span> expansions() const;
    /// Unknown unless it is a decimal number.
    [[nodiscard]] Fact<int> number() const;

private:
    struct Piece {
        /// The offset in `text_` at which it ends.
        std::uint32_t end = 0;
        Span origin;
        bool verbatim = false;
        bool assumed = false;
    };

    ShellText(std::string_view text, Span at, bool verbatim);
    [[nodiscard]] std::size_t piece_at(std::size_t offset) const;
    /// The part of a piece that lies between two offsets of the whole text.
    [[nodiscard]] Piece clipped(std::size_t piece, std::size_t begin, std::size_t end) const;

    std::string text_;
    std::vector<Piece> pieces_;
};

/// One argument of a command, after expansion.
using ShellWord = Located<ShellText>;

}  // namespace gresly
