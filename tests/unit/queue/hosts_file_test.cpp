#include "gresly/queue/site/hosts_file.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

TEST(RehearsalHosts, EveryNameOfANodeLeadsHereAndOthersStay) {
    const std::vector<std::string> nodes{"g1", "localhost"};
    const std::string text =
        rehearsal_hosts(nodes, "127.0.0.1 localhost\n192.0.2.1 g1.example.org g1-ib files # x\n192.0.2.2 g10\n",
                        "search example.net\n", "laptop");
    EXPECT_EQ(
        text.substr(text.find('\n') + 1),
        "127.0.0.1 localhost\n192.0.2.1 files\n192.0.2.2 g10\n127.77.0.1 g1 g1-ib g1.example.net g1.example.org\n");
    EXPECT_EQ(machine_behind(text), "laptop");
    EXPECT_EQ(machine_behind("127.0.0.1 localhost\n"), std::nullopt);
    EXPECT_EQ(rehearsal_hosts(nodes, text, "search example.net\n", "laptop"), text);
}

}  // namespace
}  // namespace gresly
