#include "gresly/evidence/submissions.hpp"

#include "gresly/base/text.hpp"
#include "gresly/evidence/job_listings.hpp"
#include "gresly/evidence/slurm_state.hpp"
#include "support/inputs.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>

namespace gresly {
namespace {

/// "reception: command options [script text]" for each job.
std::vector<std::string> jobs_among(const Files& files) {
    constexpr std::array receptions{"unknown", "accepted", "refused"};
    const Inputs inputs = inputs_of(files);
    std::vector<std::string> lines;
    for (const Submission& job : gather_submissions(inputs, gather_slurm_state(inputs)).jobs) {
        std::string line =
            fmt::format("{}: {}", receptions.at(static_cast<std::size_t>(job.result)), name_of(job.request.command));
        for (const GivenOption& setting : job.request.settings) {
            line += " " + setting.spelling();
        }
        if (job.script != SourceId::none) {
            line += fmt::format(" [{}]", split_lines(inputs.sources->content(job.script)).back());
        }
        lines.push_back(line + (job.partial ? " ..." : "") + (job.request.fault ? " unreadable" : ""));
    }
    return lines;
}

constexpr const char* one_gpu_script = "#!/bin/sh\n#SBATCH --gpus=1\n./solve\n";

TEST(Submissions, ACommandIsJoinedWithItsScriptAndVariables) {
    EXPECT_THAT(jobs_among({{"run.sh", one_gpu_script},
                            {"terminal.txt", "$ export SBATCH_PARTITION=big\n$ cd x && sbatch -N 1 jobs/run.sh\n"
                                             "Submitted batch job 4\n"}}),
                testing::ElementsAre("accepted: sbatch --gpus=1 --partition=big --nodes=1 [./solve]"));
}

TEST(Submissions, RefusedJobsComeFirstAndAcceptedOnesLast) {
    EXPECT_THAT(
        jobs_among({{"other.sh", one_gpu_script},
                    {"terminal.txt", "$ sbatch -V\nslurm 24.11.1\n$ srun -G1 hostname\nn1\n$ sbatch -G9 lost.sh\n"
                                     "sbatch: error: Batch job submission failed: Requested node "
                                     "configuration is not available\n"}}),
        testing::ElementsAre("refused: sbatch --gpus=9 ...", "unknown: sbatch --gpus=1 [./solve]",
                             "accepted: srun --gpus=1"));
}

TEST(Submissions, TheWrappedCommandIsTheScript) {
    EXPECT_THAT(jobs_among({{"terminal.txt", "$ sbatch --wrap 'srun a.out'\n"}}),
                testing::ElementsAre("unknown: sbatch --wrap=srun a.out [srun a.out]"));
}

TEST(Submissions, AnSrunInsideAnAllocationIsAStep) {
    EXPECT_THAT(jobs_among({{"terminal.txt", "$ salloc -G2\nsalloc: Granted job allocation 3\n$ srun nvidia-smi\n"
                                             "$ exit\n$ srun -G1 true\n"}}),
                testing::ElementsAre("unknown: srun --gpus=1", "accepted: salloc --gpus=2 [srun nvidia-smi]"));
}

TEST(Submissions, WrappersAndGeneratorsAreNoJobs) {
    EXPECT_THAT(jobs_among({{"pin.sh", "#!/bin/bash\n# sbatch -G1 job.sh runs this\nexec \"$@\"\n"},
                            {"make.sh", "#!/bin/bash\ncat >job <<END\n#!/bin/sh\n#SBATCH --gpus=$1\nEND\n"}}),
                testing::IsEmpty());
}

TEST(Submissions, AScriptThatSubmitsAnotherGivesItsOptions) {
    EXPECT_THAT(jobs_among({{"all.sh", "#!/bin/bash\nfor i in 1 2; do sbatch -p big run.sh $i; done\n"},
                            {"run.sh", one_gpu_script}}),
                testing::ElementsAre("unknown: sbatch --gpus=1 --partition=big [./solve]"));
}

TEST(Submissions, OnlyARealFileNeedsItsFirstLine) {
    EXPECT_THAT(jobs_among({{"run.sh", "#SBATCH --gpus=1\n./solve\n"}}),
                testing::ElementsAre("unknown: sbatch --gpus=1 [./solve] unreadable"));
    EXPECT_THAT(jobs_among({{"-", "$ cat run.sh\n#SBATCH --gpus=1\n./solve\n"}}),
                testing::ElementsAre(testing::Not(testing::HasSubstr("unreadable"))));
}

TEST(Submissions, APendingRecordBecomesOptions) {
    EXPECT_THAT(jobs_among({{"job.txt", "JobId=9 JobName=fit\n   JobState=PENDING Reason=Resources\n"
                                        "   Partition=big TimeLimit=1-00:00:00 QOS=normal\n"
                                        "   NumNodes=2-2 NumCPUs=16 NumTasks=4 CPUs/Task=4\n"
                                        "   MinCPUsNode=4 MinMemoryNode=0 Features=(null) OverSubscribe=OK\n"
                                        "   TresPerNode=gres:gpu:a30:2 TresPerTask=cpu=4,gres/gpu:a30=1\n"}}),
                testing::ElementsAre(
                    "accepted: sbatch --gres=gpu:a30:2 --gpus-per-task=a30:1 --job-name=fit "
                    "--partition=big --nodes=2-2 --time=1-00:00:00 --qos=normal --ntasks=4 --cpus-per-task=4 ..."));
}

TEST(Submissions, AVariableThatWasUnsetGivesNoOption) {
    EXPECT_THAT(jobs_among({{"terminal.txt", "$ export SLURM_GRES=gpu:9\n$ unset SLURM_GRES\n$ srun -N1 true\n"}}),
                testing::ElementsAre("unknown: srun --nodes=1"));
}

TEST(Submissions, OnlyGpusCountAsGpusAsked) {
    const auto asked = [](const std::string& transcript) {
        return most_gpus_asked(gather_submissions(inputs_of({{"terminal.txt", transcript}}), {}).jobs);
    };
    EXPECT_EQ(asked("$ srun --gres=gpu:a100:2 a\n$ srun --gres=gpu:a100 a\n"), 2);
    EXPECT_EQ(asked("$ srun --gres=mps:50 a\n"), 1);
    EXPECT_EQ(asked("$ srun --gres=scratch:10 -G 2 a\n"), 2);
    EXPECT_EQ(asked("$ srun --gres=scratch:10 a\n"), std::nullopt);
    EXPECT_EQ(asked("$ srun -G 1 a\n$ srun -n 4 --gpus-per-task=1 a\n"), std::nullopt);
}

}  // namespace
}  // namespace gresly
