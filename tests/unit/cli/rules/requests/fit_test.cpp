#include "cli/rules/requests/samples.hpp"
#include "gresly/base/text.hpp"

#include <rapidcheck.h>

namespace gresly {
namespace {

std::string problem_on_cluster(const std::vector<std::string>& directives) {
    return problem_of(directives, {{"slurm.conf", mixed_cluster}});
}

const std::string listing = "PARTITION NODES CPUS MEMORY GRES NODELIST\nquad* 2 32 200000 gpu:4 q[1-2]\n";
const std::string not_available = "sbatch: error: Batch job submission failed: Requested node configuration is not available\n";

std::string pending_record(int gpus) {
    return fmt::format("JobId=5 JobName=fit\n   JobState=PENDING Reason=Resources\n   Partition=quad\n"
                       "   NumNodes=1 NumTasks=1 CPUs/Task=1\n   TresPerNode=gres/gpu:{}\n", gpus);
}

TEST(RequestUnsatisfiable, SaysWhichConstraintRemovedWhichNodes) {
    EXPECT_EQ(problem_on_cluster({"-p gpu", "--gres=gpu:a100:8"}), "");
    EXPECT_EQ(problem_on_cluster({"--gres=gpu:1"}), "");
    EXPECT_EQ(problem_on_cluster({"-p gpu", "--gpus=A100:1"}), "");
    EXPECT_EQ(problem_on_cluster({"-p gpu", "--gres=gpu:t4:1", "-C nvlink"}), "");
    EXPECT_EQ(problem_on_cluster({"-p gpu", "-N3", "--gres=gpu:3"}), "");
    EXPECT_EQ(problem_on_cluster({"-p gpu", "--gres=gpu:t4:1", "--mem=100G"}), "");
    EXPECT_EQ(problem_on_cluster({"-p gpu", "--gres=gpu:4", "--ntasks-per-node=4", "-c 12"}), "");
    EXPECT_EQ(problem_on_cluster({"-p gpu", "--gpus=a100:12"}), "");
    EXPECT_EQ(problem_on_cluster({"-p gpus", "--gres=gpu:1"}), "");
}

TEST(RequestUnsatisfiable, TheSuggestedRequestAlwaysStarts) {
    const std::vector<std::vector<std::string>> choices{
        {"-J a", "-p gpu", "-p gpu", "-p long", "-p none"},
        {"--gres=gpu:1", "--gres=gpu:6", "--gres=gpu:t4:3", "--gpus-per-node=h100:2", "--gpus=20", "--gpus=a100:5"},
        {"-o a", "-N2", "-N5", "--ntasks-per-node=40"},
        {"-e a", "-c 48", "--mem=300G", "--mem-per-gpu=200G", "-C nvlink", "-t 2-0", "-x a[1-2]"}};
    int suggestions = 0;
    EXPECT_TRUE(rc::check([&] {
        std::vector<std::string> directives;
        directives.reserve(choices.size());
        for (const std::vector<std::string>& options : choices) {
            directives.push_back(*rc::gen::resize(rc::kNominalSize, rc::gen::elementOf(options)));
        }
        const Checked checked = check({{"slurm.conf", mixed_cluster}, {"job.sh", batch_script(directives)}}, "24.11");
        const Finding* first = checked.problems().empty() ? nullptr : &checked.diagnosis.findings.front();
        if (first != nullptr && first->fix && first->fix->summary.ends_with("the nearest request that starts")) {
            ++suggestions;
            const SourceId script = first->fix->edits.at(0).at.source;
            const Files fixed{{"slurm.conf", mixed_cluster},
                              {"job.sh", apply_edits(*checked.inputs.sources, script, first->fix->edits).text}};
            const Diagnosis after = check(fixed, "24.11").diagnosis;
            RC_ASSERT(std::ranges::count(after.findings, Severity::error, &Finding::severity) == 0);
        }
    }));
    EXPECT_GT(suggestions, 40);
}

TEST(RequestUnsatisfiable, IsSilentWhereTheClusterIsAtFault) {
    const Files files{{"slurm.conf", replace_all(mixed_cluster, "GresTypes=gpu\n", "")},
                      {"job.sh", batch_script({"-p gpu", "--gres=gpu:1"})}};
    EXPECT_THAT(check(files, "24.11").problems(), testing::ElementsAre(testing::StartsWith("grestypes-missing slurm.conf")));
}

TEST(RequestUnsatisfiable, DoesNotBlameACommandThatWasAccepted) {
    const Files files{{"sinfo.txt", listing},
                      {"terminal.txt", "$ sbatch -G a30:1 --wrap true\nSubmitted batch job 1\n"
                                       "$ sbatch --gres=gpu:5 --wrap true\n" + not_available}};
    EXPECT_THAT(check(files).problems(), testing::ElementsAre("request-unsatisfiable terminal.txt:3"));
}

TEST(RequestUnsatisfiable, NeedsAMessageWhereAPluginMayRewriteTheJob) {
    Files files{{"slurm.conf", mixed_cluster + "JobSubmitPlugins=lua\n"}, {"job.sh", batch_script({"--gres=gpu:1"})}};
    EXPECT_THAT(check(files, "24.11").problems(), testing::IsEmpty());
    files["job.err"] = not_available;
    EXPECT_THAT(check(files, "24.11").problems(), testing::ElementsAre("request-unsatisfiable job.sh:2"));
}

TEST(PendingJob, ThatWaitsForBusyGpusIsToldFromOneThatCanNeverStart) {
    const Checked waits = check({{"sinfo.txt", listing}, {"job.txt", pending_record(4)}}, "24.11");
    EXPECT_THAT(waits.problems(), testing::IsEmpty());
    EXPECT_NE(waits.find("job-waits-its-turn"), nullptr);
    const Checked never = check({{"sinfo.txt", listing}, {"job.txt", pending_record(6)}}, "24.11");
    EXPECT_THAT(never.problems(), testing::ElementsAre("request-unsatisfiable job.txt:5"));
    EXPECT_EQ(never.find("job-waits-its-turn"), nullptr);
}

TEST(PartitionLimit, OffersAnotherPartitionBeforeLess) {
    EXPECT_EQ(problem_on_cluster({"-p gpu", "-G1", "-t 1-0"}), "");
    EXPECT_EQ(problem_on_cluster({"-p gpu", "--gres=gpu:4", "-t 1-0"}), "");
    EXPECT_EQ(problem_on_cluster({"-p gpu", "--gres=gpu:1", "-N4"}), "");
}

TEST(StrandedGpus, AreAChoiceUntilJobsWait) {
    const Files cluster{{"sinfo.txt", listing}};
    EXPECT_EQ(problem_of({"--gres=gpu:1", "--exclusive"}, cluster), "none");
    EXPECT_EQ(problem_of({"--gres=gpu:4", "--exclusive", "--array=1-9"}, cluster), "none");
    EXPECT_EQ(problem_of({"--gres=gpu:1", "--array=1-9"}, cluster), "none");
    EXPECT_EQ(problem_of({"--gres=gpu:1", "--exclusive", "--array=1-9"}, cluster), "");
    EXPECT_EQ(problem_of({"--gres=gpu:2", "--mem=0", "--array=1-9"}, cluster), "");
}

}  // namespace
}  // namespace gresly
