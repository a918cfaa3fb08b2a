#include "gresly/evidence/documents.hpp"

#include "support/inputs.hpp"

#include <gmock/gmock.h>

namespace gresly {
namespace {

/// "name@host: kind".
std::vector<std::string> recognised_kinds(const Files& files) {
    std::vector<std::string> lines;
    for (const Document& document : inputs_of(files).documents) {
        lines.push_back(document.name + "@" + document.host + ": " + std::string(name_of(document.kind)));
    }
    return lines;
}

TEST(Documents, GiveAnIncludedFileItsIncludersKind) {
    EXPECT_THAT(
        recognised_kinds({{"gres.conf", "Include a.conf\n"},
                          {"a.conf", "Include /etc/slurm/b\nInclude a.conf\n"},
                          {"b.absent", ""},
                          {"c.conf", "# empty\n"}}),
        testing::ElementsAre("a.conf@: gres.conf", "b@: gres.conf", "c.conf@: unrecognised", "gres.conf@: gres.conf"));
}

TEST(Documents, GiveAnAbsentFileTheKindOfItsName) {
    EXPECT_THAT(recognised_kinds({{"hosts/a/cgroup.conf.absent", ""}}),
                testing::ElementsAre("cgroup.conf@a: cgroup.conf"));
}

TEST(Documents, GiveATranscriptsPartsTheHostOfItsFolderUnlessAPromptNamesOne) {
    EXPECT_THAT(recognised_kinds({{"hosts/a/terminal.txt", "$ sinfo -V\nslurm 24.11.5\nb# true\n"}}),
                testing::ElementsAre("@a: command", "@a: output", "@b: command"));
}

TEST(Documents, PassOverARepositorysPagesAndProseThatTellsNothing) {
    const std::string page = "Here is my example:\n\nGresTypes=gpu\n";
    EXPECT_THAT(recognised_kinds({{"README.md", page}, {"notes.txt", "Hello, I have a question.\n"}}),
                testing::ElementsAre("README.md@: unrecognised", "notes.txt@: unrecognised"));
    EXPECT_THAT(recognised_kinds({{"README.md", page}}), testing::ElementsAre("@: slurm.conf", "@: prose"));
}

TEST(Documents, KeepAByteOrderMarkOnlyWhereSlurmWouldSeeIt) {
    const Inputs inputs = inputs_of({{"job.out", "\xEF\xBB\xBFok\n"}, {"job.sh", "\xEF\xBB\xBF#!/bin/sh\n"}});
    EXPECT_EQ(inputs.view(inputs.documents.at(0)).text, "ok\n");
    EXPECT_EQ(inputs.view(inputs.documents.at(1)).text, "\xEF\xBB\xBF#!/bin/sh\n");
}

}  // namespace
}  // namespace gresly
