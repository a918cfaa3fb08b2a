#include "gresly/base/diff.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

TEST(Diff, DistantChangesMakeTwoHunksWithTheirOwnNumbers) {
    EXPECT_EQ(unified_hunks("a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n", "new\na\nb\nc\nd\ne\nf\ng\nh\ni\nJ\n"),
              "@@ -1,3 +1,4 @@\n+new\n a\n b\n c\n"
              "@@ -7,4 +8,4 @@\n g\n h\n i\n-j\n+J\n");
}

TEST(Diff, ANewFileAndAMissingFinalNewline) {
    EXPECT_EQ(unified_hunks("", "a"), "@@ -0,0 +1,1 @@\n+a\n\\ No newline at end of file\n");
}

TEST(Diff, EqualTextsHaveNoHunks) {
    EXPECT_EQ(unified_hunks("a\n", "a\n"), "");
}

}  // namespace
}  // namespace gresly
