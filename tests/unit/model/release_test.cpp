#include "gresly/model/release.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

TEST(Release, ThePatchLevelDoesNotMatter) {
    EXPECT_EQ(Release::parse("24.11.5"), Release(Series::v24_11));
    EXPECT_EQ(Release::parse("19.05.3-2"), Release(Series::v19_05));
}

TEST(Release, OutsideTheTableItBehavesAsTheNearestAndKeepsItsName) {
    const Release newer = Release::parse("27.05").value();
    EXPECT_EQ(newer.series(), Series::v26_05);
    EXPECT_EQ(newer.name(), "27.05");
    EXPECT_TRUE(newer.is_newer_than_table());
    EXPECT_FALSE(newer.is_recorded());
    EXPECT_EQ(Release::parse("17.11").value().series(), Series::v19_05);
}

TEST(Release, OtherVersionNumbersAreNotReleases) {
    for (const std::string_view text : {"", "24", "24.1", "22.04", "535.104.05", "24.11.x"}) {
        EXPECT_EQ(Release::parse(text), std::nullopt) << text;
    }
}

TEST(Release, SetsAreDescribedByTheirRuns) {
    EXPECT_EQ(describe(since(Series::v24_11)), "24.11 and later");
    EXPECT_EQ(describe(between(Series::v22_05, Series::v23_11)), "22.05 to 23.11");
    EXPECT_EQ(describe(before(Series::v21_08) | only(Series::v24_11)), "20.11 and earlier, 24.11");
}

}  // namespace
}  // namespace gresly
