#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gresly {

/// Looks for many fixed words at once, in any case. On a large log it is several times as fast as a regular
/// expression, and it costs nothing to compile.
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
        std::uint32_t word = 0;

        auto operator<=>(const Entry&) const = default;
    };

    [[nodiscard]] std::uint32_t bucket_of(std::string_view start) const;
    [[nodiscard]] std::size_t next_candidate(std::string_view text, std::size_t from) const;
    /// Calls `found` with each word that starts the text, until it returns true.
    template <typename Found> bool any_word_starting(std::string_view text, Found found) const;

    std::vector<std::string_view> words_;
    /// Words are filed by their first bytes: four, or as many as the shortest has. These bits hold them.
    std::uint32_t prefix_mask_ = 0;
    /// In order of bucket.
    std::vector<Entry> entries_;
    /// For each bucket, one more than the index of its first entry, or 0 if it has none.
    std::vector<std::uint16_t> first_entry_;
};

}  // namespace gresly
