#include "gresly/base/hostlist.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <set>

namespace gresly {
namespace {

using HostNames = std::vector<std::string>;

std::string refusal_of_hostlist(std::string_view list) {
    const auto names = expand_hostlist(list);
    return names ? "accepted" : names.error().message;
}

/// Few stems and small numbers, so that runs, gaps and changes of width are common.
rc::Gen<HostNames> any_host_names() {
    const auto name = rc::gen::apply(
        [](const std::string& stem, int zeros, int number, const std::string& suffix) {
            return stem + std::string(zeros, '0') + std::to_string(number) + suffix;
        },
        rc::gen::element<std::string>("n", "gpu-", "r1n"), rc::gen::weightedElement<int>({{4, 0}, {2, 1}, {1, 2}}),
        rc::gen::element(0, 1, 2, 3, 8, 9, 10, 11, 98, 99, 100, 101),
        rc::gen::weightedElement<std::string>({{9, ""}, {1, "-ib"}}));
    return rc::gen::container<HostNames>(name);
}

TEST(Hostlist, ExpandsRangesAndKeepsRepeats) {
    EXPECT_EQ(expand_hostlist("gpu[1-3,7],login,gpu2").value(),
              (HostNames{"gpu1", "gpu2", "gpu3", "gpu7", "login", "gpu2"}));
    EXPECT_EQ(expand_hostlist("a,,b c").value(), (HostNames{"a", "b", "c"}));
    EXPECT_EQ(expand_hostlist("").value(), HostNames{});
}

TEST(Hostlist, PadsToTheWidthOfTheFirstNumber) {
    EXPECT_EQ(expand_hostlist("n[08-10]").value(), (HostNames{"n08", "n09", "n10"}));
    EXPECT_EQ(expand_hostlist("n[01-2]").value(), (HostNames{"n01", "n02"}));
    EXPECT_EQ(expand_hostlist("n[9-011]").value(), (HostNames{"n9", "n10", "n11"}));
}

TEST(Hostlist, TakesAnOpenRangeForItsFirstNumber) {
    EXPECT_EQ(expand_hostlist("n[4-]").value(), HostNames{"n4"});
}

TEST(Hostlist, OrdersSeveralBracketsAsSlurmDoes) {
    EXPECT_EQ(expand_hostlist("r[1-2]n[1-2]-ib").value(), (HostNames{"r1n1-ib", "r1n2-ib", "r2n1-ib", "r2n2-ib"}));
    EXPECT_EQ(expand_hostlist("a[1-2]b[1-2]c[1-2]").value(),
              (HostNames{"a1b1c1", "a1b1c2", "a2b1c1", "a2b1c2", "a1b2c1", "a1b2c2", "a2b2c1", "a2b2c2"}));
}

TEST(Hostlist, SaysWhyItRefusesAList) {
    EXPECT_EQ(refusal_of_hostlist("n[1-2"), "its brackets do not match");
    EXPECT_EQ(refusal_of_hostlist("n[]"), "its brackets are empty");
    EXPECT_EQ(refusal_of_hostlist("n[3-1]"), "'3-1' is not an ascending range of numbers");
    EXPECT_EQ(refusal_of_hostlist("n[1,,2]"), "'' is not an ascending range of numbers");
    EXPECT_EQ(refusal_of_hostlist("n[a-c]"), "'a-c' is not an ascending range of numbers");
    EXPECT_EQ(refusal_of_hostlist(std::string(300, 'n')), "a name is longer than 255 characters");
}

TEST(Hostlist, RefusesTooManyNamesBeforeMakingThem) {
    EXPECT_EQ(refusal_of_hostlist("n[0-18446744073709551615]"), "it names more than 1000000 hosts");
    EXPECT_EQ(refusal_of_hostlist("a[1-1000]b[1-1000]c[1-1000]"), "it names more than 1000000 hosts");
}

TEST(Hostlist, CountsNamesWithoutMakingThem) {
    EXPECT_EQ(count_hosts("a,r[1-2]n[01-03,7]").value(), 9U);
    EXPECT_GT(count_hosts("n[0-999999999999]").value(), 1'000'000U);
    EXPECT_EQ(count_hosts("n[1-").error().message, "its brackets do not match");
}

TEST(Hostlist, CompressesInTheOrderGiven) {
    EXPECT_EQ(compress_hostlist(HostNames{"n01", "n02", "n3", "login", "n9", "n10", "n011"}),
              "n[01-02,3],login,n[9-10,011]");
    EXPECT_EQ(compress_hostlist(HostNames{"n2", "n1", "n1"}), "n[2,1,1]");
}

TEST(Hostlist, FoldsInNumericOrderWithoutRepeats) {
    EXPECT_EQ(fold_hosts({"n10", "gpu1", "n9", "n10", "n8"}), "gpu1,n[8-10]");
}

RC_GTEST_PROP(Hostlist, CompressingRoundTrips, ()) {
    const HostNames names = *any_host_names();
    RC_ASSERT(expand_hostlist(compress_hostlist(names)).value() == names);
}

RC_GTEST_PROP(Hostlist, FoldingKeepsEachNameOnce, ()) {
    const HostNames names = *any_host_names();
    const std::set<std::string> distinct(names.begin(), names.end());
    HostNames folded = expand_hostlist(fold_hosts(names)).value();
    std::ranges::sort(folded);
    RC_ASSERT(folded == HostNames(distinct.begin(), distinct.end()));
}

}  // namespace
}  // namespace gresly
