#include "gresly/host/watchdog.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <array>

namespace gresly {
namespace {

constexpr std::chrono::minutes ample_time(1);

TEST(Watchdog, BringsBackAnAnswerLargerThanAPipe) {
    using Numbers = std::array<int, 100'000>;
    const auto answer = ask_with_timeout<Numbers>([](Numbers& numbers) { numbers.back() = 7; }, ample_time);
    ASSERT_TRUE(answer);
    EXPECT_EQ((*answer)->back(), 7);
}

TEST(Watchdog, LeavesAHungCallBehind) {
    const auto answer = ask_with_timeout<int>([](int& /*number*/) { pause(); }, std::chrono::milliseconds(10));
    ASSERT_FALSE(answer);
    EXPECT_EQ(answer.error().message, "did not answer within 0.01 s");
}

TEST(Watchdog, SurvivesACallThatDies) {
    const auto answer = ask_with_timeout<int>([](int& /*number*/) { _exit(1); }, ample_time);
    ASSERT_FALSE(answer);
    EXPECT_EQ(answer.error().message, "crashed");
}

}  // namespace
}  // namespace gresly
