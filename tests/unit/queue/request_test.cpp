#include "gresly/queue/request/dependency.hpp"
#include "gresly/queue/request/support.hpp"
#include "gresly/queue/request/values.hpp"
#include "gresly/queue/run/environment.hpp"
#include "gresly/queue/show/values.hpp"
#include "gresly/read/options/request.hpp"

#include <gtest/gtest.h>

#include <csignal>

namespace gresly {
namespace {

TEST(Dependency, ReadsEachKind) {
    const auto dependency = parse_dependency("afterok:7:8_2,after:9+5,singleton,10");
    ASSERT_TRUE(dependency);
    std::vector<std::string> spellings;
    for (const Condition& condition : dependency->conditions) {
        spellings.push_back(condition.spelling());
    }
    EXPECT_EQ(spellings,
              (std::vector<std::string>{"afterok:7", "afterok:8_2", "after:9+5", "singleton", "afterany:10"}));
    EXPECT_FALSE(dependency->any_suffices);
    EXPECT_TRUE(parse_dependency("afterok:1?afternotok:2")->any_suffices);
}

TEST(Dependency, RefusesWhatIsIllFormed) {
    for (const char* text : {"afterok", "afterok:", "afterok:x", "afterok:0", "afterok:1+5", "after:1+-1",
                             "singleton:1", "afterok:1,afterok:2?afterok:3", ",", "afterok:99999999999999999999"}) {
        EXPECT_FALSE(parse_dependency(text)) << text;
    }
}

TEST(WarningSignal, ReadsItsParts) {
    EXPECT_EQ(parse_warning_signal("USR2@90"), (WarningSignal{SIGUSR2, 90, false}));
    EXPECT_EQ(parse_warning_signal("B:sigterm"), (WarningSignal{SIGTERM, 60, true}));
    EXPECT_EQ(parse_warning_signal("10@0"), (WarningSignal{10, 0, false}));
    for (const char* text : {"", "X:USR1", "USR1@", "USR1@65536", "0", "999"}) {
        EXPECT_FALSE(parse_warning_signal(text)) << text;
    }
}

TEST(TimePoint, IsInLocalTime) {
    const Timestamp now = *parse_time_point("2026-01-31T13:30:00", 0, BareTime::today);
    const auto read = [&](std::string_view text, BareTime bare = BareTime::next_to_come) {
        return format_timestamp(parse_time_point(text, now, bare), "bad");
    };
    EXPECT_EQ(read("now+90"), "2026-01-31T13:31:30");
    EXPECT_EQ(read("now-2hours"), "2026-01-31T11:30:00");
    EXPECT_EQ(read("teatime"), "2026-01-31T16:00:00");
    EXPECT_EQ(read("noon"), "2026-02-01T12:00:00");
    EXPECT_EQ(read("12:00", BareTime::today), "2026-01-31T12:00:00");
    EXPECT_EQ(read("today"), "2026-01-31T00:00:00");
    EXPECT_EQ(read("tomorrow"), "2026-02-01T00:00:00");
    EXPECT_EQ(read("2026-03-04"), "2026-03-04T00:00:00");
    for (const char* text : {"", "now+", "now+1year", "25:00", "2026-01-31x"}) {
        EXPECT_EQ(read(text), "bad") << text;
    }
}

TEST(FileName, ExpandsSlurmsCodes) {
    const JobRecord job{.id = 9,
                        .submission = std::make_shared<SubmissionRecord>(SubmissionRecord{.id = 7}),
                        .array_index = 12,
                        .name = "%j"};
    EXPECT_EQ(expand_file_name("%A_%a.%b-%J-%s-%4j-%x", {job, "g1"}), "7_12.2-9-batch-0009-%j");
    EXPECT_EQ(expand_file_name("%J.%N.%n.%2t", {job, "g2", 3, 1, 5}), "9.3.g2.1.05");
    EXPECT_EQ(expand_file_name("%%j %q %99j %", {job, ""}), "%j %q 0000000009 %");
    EXPECT_EQ(expand_file_name("\\%j", {job, ""}), "%j");
}

TEST(Support, AnOptionIsRefusedUnlessItIsKnownToBeHonoured) {
    const auto support = [](std::string_view name, std::string value) {
        return support_for(make_option(name, std::move(value)));
    };
    EXPECT_EQ(support("gres", "gpu:1"), Support::placement);
    EXPECT_EQ(support("wckey", "submitit"), Support::other);
    EXPECT_EQ(support("mpi", "none"), Support::other);
    EXPECT_EQ(support("mpi", "pmi2"), Support::elsewhere);
    EXPECT_EQ(support("mail-type", "END"), Support::mail);
    EXPECT_EQ(support("task-prolog", "x"), Support::refused);
}

TEST(Interpreter, TakesOneArgumentAsTheKernelDoes) {
    EXPECT_EQ(interpreter_of("#!/bin/sh"), std::vector<std::string>{"/bin/sh"});
    EXPECT_EQ(interpreter_of("#! /usr/bin/env -S bash -e \necho"),
              (std::vector<std::string>{"/usr/bin/env", "-S bash -e"}));
}

}  // namespace
}  // namespace gresly
