#include "gresly/base/word_search.hpp"

#include "gresly/base/text.hpp"

#include <gmock/gmock.h>

#include <random>

namespace gresly {
namespace {

TEST(WordSearch, FindsTheLeftmostWordInAnyCase) {
    const WordSearch search({"drained", "Xid"});
    EXPECT_EQ(search.find("node DRAINED after xid"), 5U);
    EXPECT_EQ(search.find("node DRAINED after xid", 6), 19U);
    EXPECT_FALSE(search.occurs_in("node draining after xi"));
    EXPECT_FALSE(search.occurs_in(""));
}

TEST(WordSearch, AgreesWithLookingForEachWord) {
    std::mt19937 random(1);
    const auto text_of = [&](std::size_t length) {
        constexpr std::string_view letters = "abAB[{";
        std::string text(length, ' ');
        std::ranges::generate(text, [&] { return letters[random() % letters.size()]; });
        return text;
    };
    for (int round = 0; round < 500; ++round) {
        std::vector<std::string> words(5);
        std::ranges::generate(words, [&] { return text_of(1 + (round % 4) + (random() % 3)); });
        const std::string text = text_of(random() % 200);
        std::vector<std::size_t> occurring;
        std::size_t leftmost = std::string::npos;
        for (std::size_t word = 0; word < words.size(); ++word) {
            if (const std::size_t at = to_lower(text).find(to_lower(words[word])); at != std::string::npos) {
                occurring.push_back(word);
                leftmost = std::min(leftmost, at);
            }
        }
        const WordSearch search({words.begin(), words.end()});
        EXPECT_EQ(search.words_in(text), occurring) << text;
        EXPECT_EQ(search.find(text), leftmost) << text;
    }
}

}  // namespace
}  // namespace gresly
