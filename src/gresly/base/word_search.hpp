#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gresly {

/// Looks for many fixed words at once, in any case. On a large log it is several times as fast as a regular
/// expression, and it costs nothing to compile.
///
/// It hashes a window of four bytes at every other place of the text. Such a place is the first or the second byte of
/// any word that occurs, so each word is filed under both of those windows.
class WordSearch {
public:
    /// The words must outlive it, and none may be empty.
    explicit WordSearch(std::vector<std::string_view> words);

    /// Where the leftmost word at or after `from` starts, or `npos`.
    [[nodiscard]] std::size_t find(std::string_view text, std::size_t from = 0) const;
    [[nodiscard]] bool occurs_in(std::string_view text) const { return find(text) != std::string_view::npos; }
    /// The indexes of the words that occur, ascending.
    [[nodiscard]] std::vector<std::size_t> words_in(std::string_view text) const;

private:
    struct Entry {
        std::uint32_t bucket = 0;
        /// The window starts at the word's first byte, and not at its second.
        bool is_at_start = false;
        std::uint32_t word = 0;

        auto operator<=>(const Entry&) const = default;
    };

    [[nodiscard]] std::uint32_t bucket_at(std::string_view text, std::size_t place) const;
    [[nodiscard]] std::size_t next_candidate(std::string_view text, std::size_t place) const;
    /// Calls `stop` with each word's index, from left to right. Returns the start of the one that it stopped at.
    template <typename Stop> std::size_t scan(std::string_view text, std::size_t from, Stop stop) const;

    std::vector<std::string_view> words_;
    /// The bits of a window that count: none for case, and no more bytes than the shortest word has.
    std::uint32_t window_mask_ = 0;
    /// In ascending order.
    std::vector<Entry> entries_;
    /// For each bucket, one more than the index of its first entry, or 0 if it has none.
    std::vector<std::uint16_t> first_entry_;
};

}  // namespace gresly
