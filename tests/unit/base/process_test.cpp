#include "gresly/base/process.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/text.hpp"

#include <gtest/gtest.h>

#include <csignal>
#include <thread>

namespace gresly {
namespace {

using namespace std::chrono_literals;

ProgramCall shell_call(std::string script, std::string input = "") {
    return {{"sh", "-c", std::move(script)}, std::move(input)};
}

bool process_ends(std::string_view id) {
    for (int tries = 0; tries < 3000; ++tries) {
        const Result<std::string> status = read_file(fmt::format("/proc/{}/stat", id));
        if (!status || contains(*status, ") Z ")) {
            return true;
        }
        std::this_thread::sleep_for(10ms);
    }
    return false;
}

TEST(Process, GivesOutputErrorsAndStatus) {
    const std::string input(300'000, 'x');
    const ProgramResult result = run_program(shell_call("cat; echo first >&2; echo last >&2; exit 3", input), 60s);
    EXPECT_EQ(result.output, input);
    EXPECT_EQ(result.status, 3);
    EXPECT_EQ(why_it_failed(result, 60s), "last");
    EXPECT_EQ(run_program(shell_call("kill -KILL $$"), 60s).status, 128 + SIGKILL);
}

TEST(Process, NoShellSeesTheWords) {
    EXPECT_EQ(run_program({{"printf", "%s", "$(id); *"}}, 60s).output, "$(id); *");
}

TEST(Process, AMissingProgramIsNamed) {
    const ProgramResult result = run_program({{"gresly-no-such-program"}}, 60s);
    EXPECT_FALSE(result.succeeded());
    EXPECT_EQ(why_it_failed(result, 60s), "cannot run gresly-no-such-program: No such file or directory");
}

TEST(Process, ALateProgramEndsWithItsChildrenThoughTheyIgnoreTheSignal) {
    const ProgramResult result = run_program(shell_call("trap '' TERM; sleep 600 & echo $!; wait"), 1500ms);
    EXPECT_EQ(why_it_failed(result, 1500ms), "no answer within 1.5 s");
    ASSERT_FALSE(result.output.empty());
    EXPECT_TRUE(process_ends(trim(result.output)));
}

TEST(Process, APipeThatOutlivesTheProgramIsNotWaitedFor) {
    const ProgramResult result = run_program(shell_call("sleep 600 & echo $!"), 60s);
    ASSERT_TRUE(result.succeeded());
    EXPECT_EQ(::kill(parse_integer(trim(result.output)).value(), SIGKILL), 0);
}

TEST(Process, EndlessOutputIsCutOff) {
    const std::vector<ProgramCall> calls{{{"yes"}}};
    EXPECT_EQ(run_programs(calls, {.timeout = 60s, .most_output = 100'000}).front().end,
              ProgramResult::End::said_too_much);
}

TEST(Process, ResultsKeepTheOrderOfTheCalls) {
    std::vector<ProgramCall> calls(10);
    for (std::size_t i = 0; i < calls.size(); ++i) {
        calls[i] = {{"echo", std::to_string(i)}};
    }
    std::size_t ended = 0;
    const auto results = run_programs(calls, {.timeout = 60s, .at_once = 3, .on_end = [&](std::size_t) { ++ended; }});
    EXPECT_EQ(ended, calls.size());
    for (std::size_t i = 0; i < calls.size(); ++i) {
        EXPECT_EQ(results[i].output, fmt::format("{}\n", i));
    }
}

}  // namespace
}  // namespace gresly
