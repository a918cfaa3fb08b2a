#include "gresly/collect/other_hosts.hpp"
#include "gresly/collect/probe_reply.hpp"

#include "gresly/base/text.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace gresly {
namespace {

ProbeReply reply_to(std::string_view text) {
    ProbeReply reply;
    for (const std::string_view line : split(text, '\n')) {
        reply.read_line(line);
    }
    return reply;
}

TEST(ProbeReply, FilesComeBackByteForByte) {
    const ProbeReply reply =
        reply_to("@file motd\t/etc/motd\n:x\n@end\n@evidence 1\r\n@file a\t/etc/a\n:1%0D\n:%25%E9\n:\n"
                 "@end\n@file b\t/etc/b\n:no end\n@end\n@absent c\t/etc/c\n@done\n");
    ASSERT_EQ(reply.files.size(), 3U);
    EXPECT_EQ(reply.files[0].text, "1\r\n%\xE9\n");
    EXPECT_EQ(reply.files[1].text, "no end");
    EXPECT_EQ(reply.files[2].extent, Extent::absent);
    EXPECT_TRUE(reply.is_complete());
}

TEST(ProbeReply, AFileThatWasCutOffIsDropped) {
    const ProbeReply reply = reply_to("@evidence 1\n@end\n@file a\t/etc/a\n:half%");
    EXPECT_TRUE(reply.has_begun());
    EXPECT_FALSE(reply.is_complete());
    EXPECT_TRUE(reply.files.empty());
}

TEST(HostNames, AreSortedOnceEachAndPlain) {
    EXPECT_THAT(plain_host_names("g10,g[9-10],a.example.org").value(),
                testing::ElementsAre("a.example.org", "g9", "g10"));
    for (const std::string_view list : {"-oProxyCommand=x", "a;b", "$(x)", "..", "a/b", "@all", "a!b", "me@a"}) {
        EXPECT_FALSE(plain_host_names(list)) << list;
    }
}

}  // namespace
}  // namespace gresly
