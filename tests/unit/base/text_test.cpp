#include "gresly/base/encoding.hpp"
#include "gresly/base/indexes.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"

#include <gmock/gmock.h>

#include <array>

namespace gresly {
namespace {

using testing::ElementsAre;
using namespace std::string_view_literals;

TEST(Text, Splitting) {
    EXPECT_THAT(split("a,,b,", ','), ElementsAre("a", "", "b", ""));
    EXPECT_THAT(split("", ','), ElementsAre());
    EXPECT_THAT(split_outside_brackets("gpu:2(S:0,1),n[1,3]", ','), ElementsAre("gpu:2(S:0,1)", "n[1,3]"));
    EXPECT_THAT(split_words(" a\t b "), ElementsAre("a", "b"));
    EXPECT_THAT(split_lines("a\r\n\nb"), ElementsAre("a", "", "b"));
}

TEST(Text, AnIntegerMustBeWholeAndFit) {
    EXPECT_EQ(parse_integer("42"), 42);
    EXPECT_EQ(parse_integer("42x"), std::nullopt);
    EXPECT_EQ(parse_integer(""), std::nullopt);
    EXPECT_EQ(parse_integer("99999999999"), std::nullopt);
}

TEST(Indexes, AreSortedMergedAndBounded) {
    EXPECT_EQ(parse_indexes("8,0-3,2-4"), (Indexes{0, 1, 2, 3, 4, 8}));
    EXPECT_EQ(format_indexes({0, 1, 2, 3, 4, 8}), "0-4,8");
    for (const std::string_view bad : {"3-1", "0-", "-1", "a", "0-4000000000", "0-70000"}) {
        EXPECT_EQ(parse_indexes(bad), std::nullopt) << bad;
    }
}

TEST(Wording, NearestWordAllowsSlipsOfTheHandOnly) {
    constexpr std::array keys{"RealMemory"sv, "Gres"sv, "Sockets"sv};
    EXPECT_EQ(nearest_word("ealMemory", keys), "RealMemory");
    EXPECT_EQ(nearest_word("gers", keys), "Gres");
    EXPECT_EQ(nearest_word("Weight", keys), std::nullopt);
}

TEST(Wording, PrintableKeepsTextAndDisarmsTheRest) {
    EXPECT_EQ(printable("nœud\t€ 😀"), "nœud € 😀");
    EXPECT_EQ(printable("a\x1B[2J\n\xC2\x9B\xFF"), "a\uFFFD[2J\uFFFD\uFFFD\uFFFD");
    EXPECT_EQ(printable("\xC0\x9B"), "\uFFFD\uFFFD");
}

TEST(Wording, ShellQuoting) {
    EXPECT_EQ(shell_quoted("--gres=gpu:1"), "--gres=gpu:1");
    EXPECT_EQ(shell_quoted("it's $(x)"), "'it'\\''s $(x)'");
    EXPECT_EQ(shell_quoted(""), "''");
}

TEST(Encoding, Utf16IsDecodedInEitherOrder) {
    EXPECT_EQ(decode_utf16("\xFF\xFEx\0\xAC\x20\x3D\xD8\x00\xDE"sv), "x€😀");
    EXPECT_EQ(decode_utf16("\xFE\xFF\0x\0y\0z\0\n"sv), "xyz\n");
    EXPECT_EQ(decode_utf16("plain text"), std::nullopt);
}

}  // namespace
}  // namespace gresly
