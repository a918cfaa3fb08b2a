#include "cli/driver/clusters.hpp"

#include <gmock/gmock.h>

namespace gresly {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Releases, AFaultOfSomeReleasesIsAnErrorOnlyOnThose) {
    EXPECT_THAT(check(cluster_with_partial_socket(), "24.11").problems(),
                ElementsAre("core-affinity-invalid gres.conf:1"));
    EXPECT_THAT(check(cluster_with_partial_socket(), "22.05").problems(), IsEmpty());
}

TEST(Releases, WithTheReleaseUnknownItNamesThemAndIsNoError) {
    const CheckResult checked = check(cluster_with_partial_socket());
    const Finding* const finding = checked.find("core-affinity-invalid");
    ASSERT_NE(finding, nullptr);
    EXPECT_NE(finding->severity, Severity::error);
    EXPECT_FALSE(finding->is_proven());
    ASSERT_TRUE(finding->releases);
    EXPECT_TRUE(finding->releases->contains(Series::v24_11));
    EXPECT_FALSE(finding->releases->contains(Series::v22_05));
}

TEST(Releases, TheEvidenceNamesTheReleaseUnlessTheUserDoes) {
    Files files = cluster_with_partial_socket();
    files["terminal.txt"] = "$ sinfo --version\nslurm 22.05.8\n";
    EXPECT_THAT(check(files).text(), HasSubstr("(Slurm 22.05;"));
    EXPECT_THAT(check(files).problems(), IsEmpty());
    EXPECT_THAT(check(files, "24.11").problems(), ElementsAre("core-affinity-invalid gres.conf:1"));
}

TEST(Releases, AnUpgradeListsOnlyWhatWorksNow) {
    const auto upgrade = [](const Files& files) {
        return check_with(files, {.release = Release::parse("23.02"), .upgrade_to = Release::parse("24.11")});
    };
    const CheckResult breaks = upgrade(cluster_with_partial_socket());
    ASSERT_THAT(breaks.problems(), ElementsAre("core-affinity-invalid gres.conf:1"));
    EXPECT_THAT(breaks.diagnosis.findings.front().notes, Contains("this works on 23.02 and breaks on 24.11"));
    EXPECT_THAT(upgrade(cluster_with_gres_conf("NodeName=g01 Name=gpu File=/dev/nvidia[0-1]\n")).problems(), IsEmpty());
}

TEST(Releases, ANewerReleaseThanTheTableIsTreatedAsTheNewest) {
    const CheckResult checked = check(cluster_with_partial_socket(), "30.05");
    EXPECT_THAT(checked.problems(), ElementsAre("core-affinity-invalid gres.conf:1"));
    EXPECT_NE(checked.find("release-outside-table"), nullptr);
}

TEST(Releases, OneThatCannotTryAJobDoesNotHideItsFault) {
    const auto problems = [](const std::string& program) {
        return check({{"job.sh", "#!/bin/sh\n#SBATCH -N 1 -n 2 --ntasks-per-node=4 --gres=gpu:4\nsrun python a.py\n"},
                      {"a.py", program}})
            .problems();
    };
    EXPECT_THAT(problems("import lightning\nlightning.Trainer(devices=4)\n"),
                ElementsAre("task-count-mismatch job.sh:2"));
    EXPECT_THAT(problems("print(1)\n"), IsEmpty());
}

}  // namespace
}  // namespace gresly
