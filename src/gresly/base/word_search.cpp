#include "gresly/base/word_search.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>
#include <cstring>

namespace gresly {
namespace {

constexpr unsigned bucket_bits = 15;
constexpr std::size_t prefix_bytes = sizeof(std::uint32_t);

std::uint32_t load_prefix(const char* bytes, std::size_t count) {
    std::uint32_t prefix = 0;
    std::memcpy(&prefix, bytes, count);
    return prefix;
}

std::uint32_t hash_prefix(std::uint32_t prefix) {
    constexpr std::uint32_t golden_ratio = 0x9E3779B1;
    return (prefix * golden_ratio) >> (32 - bucket_bits);
}

}  // namespace

WordSearch::WordSearch(std::vector<std::string_view> words)
    : words_(std::move(words)), first_entry_(std::size_t{1} << bucket_bits) {
    std::size_t shortest = prefix_bytes;
    for (const std::string_view word : words_) {
        shortest = std::min(shortest, word.size());
    }
    // Without the bit that tells a letter's case.
    prefix_mask_ = load_prefix("\xDF\xDF\xDF\xDF", shortest);
    for (std::uint32_t word = 0; word < words_.size(); ++word) {
        entries_.push_back({bucket_of(words_[word]), word});
    }
    std::ranges::sort(entries_);
    for (std::size_t number = entries_.size(); number > 0; --number) {
        first_entry_[entries_[number - 1].bucket] = static_cast<std::uint16_t>(number);
    }
}

std::uint32_t WordSearch::bucket_of(std::string_view start) const {
    const std::uint32_t prefix = start.size() >= prefix_bytes ? load_prefix(start.data(), prefix_bytes)
                                                              : load_prefix(start.data(), start.size());
    return hash_prefix(prefix & prefix_mask_);
}

std::size_t WordSearch::next_candidate(std::string_view text, std::size_t from) const {
    const auto first_entry_at = [&](std::size_t at) {
        return first_entry_[hash_prefix(load_prefix(&text[at], prefix_bytes) & prefix_mask_)];
    };
    // One branch for four places.
    while (from + (2 * prefix_bytes) <= text.size() && (first_entry_at(from) | first_entry_at(from + 1) |
                                                        first_entry_at(from + 2) | first_entry_at(from + 3)) == 0) {
        from += 4;
    }
    while (from < text.size() && first_entry_[bucket_of(text.substr(from))] == 0) {
        ++from;
    }
    return from;
}

template <typename Found> bool WordSearch::any_word_starting(std::string_view text, Found found) const {
    const std::uint32_t bucket = bucket_of(text);
    for (std::size_t at = first_entry_[bucket] - 1U; at < entries_.size() && entries_[at].bucket == bucket; ++at) {
        const std::string_view word = words_[entries_[at].word];
        // The first letters are likely to agree, so the last one tells more.
        if (word.size() <= text.size() && to_lower(word.back()) == to_lower(text[word.size() - 1]) &&
            starts_with_ignoring_case(text, word) && found(entries_[at].word)) {
            return true;
        }
    }
    return false;
}

std::size_t WordSearch::find(std::string_view text, std::size_t from) const {
    for (from = next_candidate(text, from); from < text.size(); from = next_candidate(text, from + 1)) {
        if (any_word_starting(text.substr(from), [](std::size_t) { return true; })) {
            return from;
        }
    }
    return std::string_view::npos;
}

std::vector<std::size_t> WordSearch::words_in(std::string_view text) const {
    std::vector<std::size_t> found;
    for (std::size_t at = next_candidate(text, 0); at < text.size(); at = next_candidate(text, at + 1)) {
        any_word_starting(text.substr(at), [&](std::size_t word) {
            if (const auto place = std::ranges::lower_bound(found, word); place == found.end() || *place != word) {
                found.insert(place, word);
            }
            return false;
        });
    }
    return found;
}

}  // namespace gresly
