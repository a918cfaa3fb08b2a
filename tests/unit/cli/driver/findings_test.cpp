#include "cli/driver/clusters.hpp"

#include <gmock/gmock.h>

namespace gresly {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::string_view misnamed = "NodeName=g01 Name=gpu File=/dev/nvidia[0-1]";

TEST(FixChain, AFaultBehindAnotherIsReportedWithItAndBothAreFixed) {
    const CheckResult checked = check(cluster_with_gres_conf(fmt::format("{} Cores=0-1\n", misnamed)), "24.11");
    ASSERT_THAT(checked.problems(),
                ElementsAre("gres-conf-misses-node gres.conf:1", "core-affinity-invalid gres.conf:1"));
    EXPECT_THAT(checked.diagnosis.findings[1].notes, Contains("this shows once gres-conf-misses-node is fixed"));
    EXPECT_THAT(check(checked.fixed(), "24.11").problems(), IsEmpty());
}

TEST(Ranking, TheFindingThatExplainsTheSymptomComesFirst) {
    Files files{{"slurm.conf", slurm_conf_with("NodeName=a1,g1 Gres=gpu:2 Sockets=2 CoresPerSocket=4\n")},
                {"gres.conf", "NodeName=a1 Name=gpu File=/dev/nvidia[0-1] Cores=0-1\n"
                              "NodeName=g1 Name=gpu File=/dev/nvidia0\n"}};
    for (const auto& [reason, node, first] : {std::tuple("gres/gpu count repor", "g1", "gpu-count-mismatch"),
                                              std::tuple("gres/gpu GRES core s", "a1", "core-affinity-invalid")}) {
        files["sinfo.txt"] = fmt::format("REASON               USER      TIMESTAMP           NODELIST\n"
                                         "{} slurm     2026-03-02T09:14:05 {}\n",
                                         reason, node);
        const CheckResult checked = check(files, "24.11");
        ASSERT_EQ(checked.problems().size(), 2U);
        EXPECT_EQ(name_of(checked.diagnosis.findings.front().rule), first);
    }
}

TEST(Unexplained, AGpuErrorWithNoCauseIsNeverNoProblems) {
    Files files = cluster_with_gres_conf("Name=gpu File=/dev/nvidia[0-1]\n");
    EXPECT_THAT(check(files, "24.11").text(), HasSubstr("no problems found"));
    files["slurm-7.out"] = "RuntimeError: CUDA error: invalid device ordinal\n";
    const CheckResult checked = check(files, "24.11");
    EXPECT_EQ(checked.diagnosis.unexplained.size(), 1U);
    EXPECT_THAT(checked.text(), Not(HasSubstr("no problems")));
}

TEST(Ignoring, ACommentSilencesItsLineOrTheRestOfItsFile) {
    const auto problems = [](std::string_view before, std::string_view after) {
        return check(cluster_with_gres_conf(fmt::format("{}{}{}\n", before, misnamed, after)), "24.11").problems();
    };
    EXPECT_THAT(problems("", " # gresly: ignore gres-conf-misses-node"), IsEmpty());
    EXPECT_THAT(problems("# gresly: ignore gres-conf-misses-node\n", ""), IsEmpty());
    EXPECT_THAT(problems("", " # gresly: ignore gpu-lost"), ElementsAre("gres-conf-misses-node gres.conf:1"));
    EXPECT_THAT(problems("", "\n# gresly: ignore gres-conf-misses-node"),
                ElementsAre("gres-conf-misses-node gres.conf:1"));
}

TEST(Ignoring, AnOptionSilencesARuleEverywhere) {
    const Files files = cluster_with_gres_conf(fmt::format("{}\n", misnamed));
    EXPECT_THAT(check_with(files, {.ignored_rules = {"gres-conf-misses-node"}}).problems(), IsEmpty());
}

TEST(FixChain, OffersNoFixThatItsFollowerWouldUndo) {
    const CheckResult checked = check({{"job.sh", "#!/bin/sh\n#SBATCH -N 1 --gres=gpu:2\n#SBATCH --ntasks-per-node=4\n"
                                                  "srun python learn.py\n"},
                                       {"learn.py", "import lightning\nlightning.Trainer(devices=4)\n"}},
                                      "24.11");
    EXPECT_EQ(checked.problems().size(), 1U);
    const std::optional<Fix>& fix = checked.diagnosis.findings.at(0).fix;
    EXPECT_THAT(fix ? fix->summary : "", Not(HasSubstr("--ntasks-per-node=2")));
}

TEST(FixChain, KeepsTheCureForAnErrorThatTheFixForAWarningWouldUndo) {
    const CheckResult checked = check({{"job.sh", "#!/bin/sh\n#SBATCH -N 1 -n 2 --gres=gpu:2\n"
                                                  "srun --exact -n1 ./a &\nsrun --exact -n1 ./b &\nwait\n"}},
                                      "20.02");
    EXPECT_THAT(checked.fixed().at("job.sh"), Not(HasSubstr("--exact")));
}

TEST(FixChain, OffersNoGuessThatTakesAWorkingNodeDown) {
    const auto with_restricted = [](int cores) {
        const std::string node =
            fmt::format("NodeName=g1 Gres=gpu:2 Sockets=2 CoresPerSocket=4 RestrictedCoresPerGPU={}\n", cores);
        return check({{"slurm.conf", slurm_conf_with(node)},
                      {"gres.conf", "Name=gpu File=/dev/nvidia0 Cores=0-3\nName=gpu File=/dev/nvidia1 Cores=4-7\n"
                                    "Name=gpu File=/dev/nvidia2 Cores=4-7\n"}},
                     "24.11");
    };
    const CheckResult tight = with_restricted(4);
    ASSERT_THAT(tight.problems(), ElementsAre("gpu-count-mismatch slurm.conf:7"));
    EXPECT_FALSE(tight.diagnosis.findings.front().fix);
    EXPECT_THAT(with_restricted(2).fixed().at("slurm.conf"), HasSubstr("Gres=gpu:3"));
}

}  // namespace
}  // namespace gresly
