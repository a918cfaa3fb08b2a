#include "gresly/read/logs/log_line.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

TEST(LogLine, TakesOffEachKindOfPrefix) {
    for (const std::string_view line : {
             "Mar  4 07:02:11 gpu2.example.org slurmd[1388]: slurmd: error: no GPU",
             "2024-03-04T07:02:11+0100 gpu2 slurmd[1388]: error: no GPU",
             "slurmd-gpu2: error: no GPU",
             "gpu2: slurmd: error: no GPU",
             "gpu2: [2024-03-04T07:02:11.003] error: no GPU",
         }) {
        const LogLine read = read_log_line(line);
        EXPECT_EQ(read.message, "error: no GPU") << line;
        EXPECT_EQ(read.host, "gpu2") << line;
        EXPECT_TRUE(read.from_daemon) << line;
    }
}

TEST(LogLine, OrdersTimes) {
    EXPECT_EQ(*read_log_line("[2024-03-05T00:00:01.000] b").time - *read_log_line("[2024-03-04T23:59:59.9] a").time, 2);
    EXPECT_LT(read_log_line("Feb 28 10:00:00 n slurmd[1]: a").time,
              read_log_line("Mar  1 09:00:00 n slurmd[1]: b").time);
}

TEST(LogLine, NamesTheNodeOfAMessage) {
    EXPECT_EQ(node_named_in("error: Setting node r1-n07 state to INVAL with reason:x"), "r1-n07");
    EXPECT_EQ(node_named_in("error: _slurm_rpc_node_registration node=g01: Invalid argument"), "g01");
    EXPECT_EQ(node_named_in("GRES core specification 0-1 for node a.b doesn't match"), "a.b");
    EXPECT_EQ(node_named_in("error: Node configuration differs from hardware"), "");
}

TEST(LogLine, TellsADaemonsLogFromOtherText) {
    EXPECT_TRUE(looks_like_daemon_log("Apr 07 10:12:44 n1 cron[3]: a\nApr 07 10:12:44 n1 cron[3]: b\n"
                                      "Apr 07 10:12:45 n1 slurmd[4]: slurmd version 24.11.5 started\n"));
    EXPECT_FALSE(looks_like_daemon_log("epoch 1\nepoch 2\nslurmd: a stray line\n"));
    EXPECT_FALSE(looks_like_daemon_log(""));
}

}  // namespace
}  // namespace gresly
