#include "gresly/base/pattern.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

TEST(Pattern, GivesGroupsAsViewsIntoTheText) {
    const std::string_view text = "node gpu07 is down";
    const auto groups = Pattern(R"(([a-z]+)(\d+)(x)?)").find(text);
    ASSERT_TRUE(groups);
    EXPECT_EQ((*groups)[0], "gpu07");
    EXPECT_EQ((*groups)[2].data(), text.substr(8).data());
    EXPECT_EQ((*groups)[3], "");
}

TEST(Pattern, MatchesAcrossInvalidBytes) {
    EXPECT_EQ(Pattern("a.*(z)").group_in("a\xFF\xC3z"), "z");
    EXPECT_FALSE(Pattern("a.*z").occurs_in("a\xFF"));
}

}  // namespace
}  // namespace gresly
