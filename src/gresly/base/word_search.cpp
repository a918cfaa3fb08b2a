#include "gresly/base/word_search.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>
#include <cstring>

namespace gresly {
namespace {

constexpr unsigned bucket_bits = 16;
constexpr std::size_t window_bytes = sizeof(std::uint32_t);

std::uint32_t load_window(std::string_view bytes) {
    std::uint32_t window = 0;
    if (bytes.size() == window_bytes) {
        std::memcpy(&window, bytes.data(), window_bytes);
    } else {
        bytes.copy(reinterpret_cast<char*>(&window), window_bytes);
    }
    return window;
}

std::uint32_t hash_window(std::uint32_t window) {
    constexpr std::uint32_t golden_ratio = 0x9E3779B1;
    return (window * golden_ratio) >> (32 - bucket_bits);
}

}  // namespace

WordSearch::WordSearch(std::vector<std::string_view> words)
    : words_(std::move(words)), first_entry_(std::size_t{1} << bucket_bits) {
    std::size_t width = window_bytes;
    for (const std::string_view word : words_) {
        width = std::min(width, word.size());
    }
    window_mask_ = load_window(std::string(width, '\xDF'));
    for (std::uint32_t index = 0; index < words_.size(); ++index) {
        const std::string_view word = words_[index];
        entries_.push_back({bucket_at(word, 0), true, index});
        // The second window of a short word takes in the byte after it, which may be any.
        for (int after = 0; after < (word.size() > width ? 1 : 256); ++after) {
            entries_.push_back(
                {bucket_at(std::string(word.substr(0, width + 1)) + static_cast<char>(after), 1), false, index});
        }
    }
    std::ranges::sort(entries_);
    entries_.erase(std::unique(entries_.begin(), entries_.end()), entries_.end());
    for (std::size_t number = entries_.size(); number > 0; --number) {
        first_entry_[entries_[number - 1].bucket] = static_cast<std::uint16_t>(number);
    }
}

std::uint32_t WordSearch::bucket_at(std::string_view text, std::size_t place) const {
    return hash_window(load_window(text.substr(place, window_bytes)) & window_mask_);
}

std::size_t WordSearch::next_candidate(std::string_view text, std::size_t place) const {
    for (; place + 6 + window_bytes <= text.size(); place += 8) {
        // Unrolled, since nearly all of a log's time is spent here.
#pragma GCC unroll 4
        for (std::size_t step = 0; step < 8; step += 2) {
            if (first_entry_[hash_window(load_window({&text[place + step], window_bytes}) & window_mask_)] != 0) {
                return place + step;
            }
        }
    }
    while (place <= text.size() && first_entry_[bucket_at(text, place)] == 0) {
        place += 2;
    }
    return place;
}

template <typename Stop> std::size_t WordSearch::scan(std::string_view text, std::size_t from, Stop stop) const {
    for (std::size_t place = next_candidate(text, from + 1); place <= text.size();
         place = next_candidate(text, place + 2)) {
        const std::uint32_t bucket = bucket_at(text, place);
        for (std::size_t at = first_entry_[bucket] - 1U; at < entries_.size() && entries_[at].bucket == bucket; ++at) {
            const std::size_t start = entries_[at].is_at_start ? place : place - 1;
            const std::string_view word = words_[entries_[at].word];
            // The first letters are likely to agree, so the last one tells more.
            if (start + word.size() <= text.size() &&
                to_lower(word.back()) == to_lower(text[start + word.size() - 1]) &&
                equal_ignoring_case(text.substr(start, word.size()), word) && stop(entries_[at].word)) {
                return start;
            }
        }
    }
    return std::string_view::npos;
}

std::size_t WordSearch::find(std::string_view text, std::size_t from) const {
    return scan(text, from, [](std::size_t) { return true; });
}

std::vector<std::size_t> WordSearch::words_in(std::string_view text) const {
    std::vector<std::size_t> found;
    scan(text, 0, [&](std::size_t word) {
        if (const auto place = std::ranges::lower_bound(found, word); place == found.end() || *place != word) {
            found.insert(place, word);
        }
        return false;
    });
    return found;
}

}  // namespace gresly
