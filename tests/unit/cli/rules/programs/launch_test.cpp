#include "cli/rules/programs/scripts.hpp"

namespace gresly {
namespace {

const std::string one_task_a_node = "-N2 --ntasks-per-node=1 --gres=gpu:4";
const std::string four_tasks_a_node = "-N2 --ntasks-per-node=4 --gres=gpu:4";
const std::string torchrun = "torchrun --nnodes=2 --nproc-per-node=4 --rdzv-endpoint=a1 ";
const std::string meeting_torchrun = torchrun + "--rdzv-backend=c10d train.py";
const std::string lightning = "import lightning as L\nL.Trainer(devices=4, num_nodes=2)\n";

TEST(LauncherTimesTasks, IsMendedWithOneTaskANode) {
    EXPECT_EQ(verdicts_on(four_tasks_a_node, "srun " + meeting_torchrun), "error launcher-times-tasks job.sh:2");
    EXPECT_EQ(mended_job(four_tasks_a_node, "srun " + meeting_torchrun),
              "#SBATCH " + one_task_a_node + "\nsrun " + meeting_torchrun + "\n");
}

TEST(LauncherTimesTasks, IsQuietWhereTheStepHasOneTaskANode) {
    EXPECT_EQ(verdicts_on(four_tasks_a_node, "srun -n2 --ntasks-per-node=1 " + meeting_torchrun), "");
}

TEST(LauncherTimesTasks, AStepThatOnlyNamesItsTasksANodeStillInheritsTheTotal) {
    for (const std::string options : {"--ntasks-per-node=1 ", "--ntasks-per-node=1 -c4 "}) {
        EXPECT_EQ(mended_job(four_tasks_a_node, fmt::format("srun {}{}", options, meeting_torchrun)),
                  fmt::format("#SBATCH {}\nsrun --ntasks=2 {}{}\n", four_tasks_a_node, options, meeting_torchrun));
    }
}

TEST(LauncherTimesTasks, IsANoteForALauncherThatReachesOtherNodesItself) {
    EXPECT_EQ(verdicts_on(one_task_a_node, "srun deepspeed -H hosts train.py"), "note launcher-times-tasks job.sh:2");
    EXPECT_EQ(verdicts_on(one_task_a_node, "deepspeed -H hosts train.py"), "");
}

TEST(MissingSrun, IsMendedWithSrun) {
    EXPECT_EQ(verdicts_on(one_task_a_node, meeting_torchrun), "error missing-srun job.sh:3");
    EXPECT_EQ(mended_job(one_task_a_node, meeting_torchrun),
              "#SBATCH " + one_task_a_node + "\nsrun " + meeting_torchrun + "\n");
    EXPECT_EQ(verdicts_on(four_tasks_a_node, "python train.py", lightning), "error missing-srun job.sh:3");
}

TEST(MissingSrun, IsQuietWhereTheOtherNodesMayBeReachedOtherwise) {
    EXPECT_EQ(verdicts_on(one_task_a_node, "ssh a2 ./peer.sh & " + meeting_torchrun), "");
    EXPECT_EQ(verdicts_on(four_tasks_a_node, "mpirun ./solve"), "");
}

TEST(MissingSrun, IsReportedOnOneNodeOnlyIfTheProgramExpectsPeers) {
    EXPECT_EQ(verdicts_on("-N1 -n4 --gres=gpu:4", "python train.py", by_local_rank), "warning missing-srun job.sh:3");
    EXPECT_EQ(verdicts_on("-N1 -n4 --gres=gpu:1", "python train.py", on_first_gpu), "");
}

TEST(NodeRankConstant, KnowsWhichShellExpandsTheRank) {
    const auto with_rank = [](const std::string& rank) { return torchrun + "--node-rank=" + rank + " train.py"; };
    for (const std::string& body :
         {"srun " + with_rank("$SLURM_NODEID"), "srun " + with_rank("0"), "srun " + with_rank("\\$SLURM_NODEID"),
          "srun bash -c \"" + with_rank("$SLURM_PROCID") + "\""}) {
        EXPECT_EQ(verdicts_on(one_task_a_node, body), "error node-rank-constant job.sh:3") << body;
    }
    for (const std::string& body :
         {"srun bash -c '" + with_rank("$SLURM_NODEID") + "'", "srun bash -c \"" + with_rank("\\$SLURM_PROCID") + "\"",
          "srun " + with_rank("$SLURM_NODEID --rdzv-backend=c10d")}) {
        EXPECT_EQ(verdicts_on(one_task_a_node, body), "") << body;
    }
}

TEST(NodeRankConstant, IsMendedWithAShellInEachTask) {
    EXPECT_EQ(mended_job(one_task_a_node, "srun " + torchrun + "--node-rank=$SLURM_NODEID train.py"),
              "#SBATCH " + one_task_a_node + "\nsrun bash -c \"" + torchrun +
                  "--node-rank=\\$SLURM_NODEID train.py\"\n");
}

TEST(NodeRankConstant, IsTheCauseWhereAnExportedRankPicksTheGpu) {
    EXPECT_EQ(verdicts_on(four_tasks_a_node, "export LOCAL_RANK=$SLURM_LOCALID\nsrun python train.py",
                          "import os, torch\ntorch.cuda.set_device(int(os.environ['LOCAL_RANK']))\n"),
              "error node-rank-constant job.sh:3");
}

TEST(TaskCountMismatch, LightningNeedsATaskForEachDevice) {
    EXPECT_EQ(verdicts_on(one_task_a_node, "srun python train.py", lightning), "error task-count-mismatch job.sh:2");
    EXPECT_EQ(mended_job(one_task_a_node, "srun python train.py", lightning),
              "#SBATCH " + four_tasks_a_node + "\nsrun python train.py\n");
}

TEST(TaskCountMismatch, ALauncherWaitsForNodesThatTheJobLacks) {
    EXPECT_EQ(verdicts_on(one_task_a_node, "srun torchrun --nnodes=4 --rdzv-backend=c10d --rdzv-endpoint=a1 train.py"),
              "error task-count-mismatch job.sh:3");
    EXPECT_EQ(
        verdicts_on(one_task_a_node,
                    "srun torchrun --nnodes=1:4 --nproc-per-node=4 --rdzv-backend=c10d --rdzv-endpoint=a1 train.py"),
        "");
}

TEST(StepExceedsJob, IsMendedOnTheSrunLine) {
    EXPECT_EQ(verdicts_on("--gres=gpu:1", "srun --gres=gpu:2 ./train"), "error step-exceeds-job job.sh:3");
    EXPECT_EQ(mended_job("--gres=gpu:1", "srun --gres=gpu:2 ./train"),
              "#SBATCH --gres=gpu:1\nsrun --gres=gpu:1 ./train\n");
}

TEST(StepExceedsJob, IsQuietInABranchThatMayNotBeTaken) {
    EXPECT_EQ(verdicts_on("--gres=gpu:1", "if [ -e big ]; then srun --gres=gpu:2 ./train; fi"), "");
}

TEST(StepBlocked, IsMendedWithAShareForEachStep) {
    const std::string body = "for i in 1 2; do srun -n1 ./train & done; wait";
    EXPECT_EQ(verdicts_on("-N1 -n2 --gres=gpu:2", body), "warning step-blocked job.sh:3");
    EXPECT_THAT(mended_job("-N1 -n2 --gres=gpu:2", body),
                testing::AllOf(testing::HasSubstr(" --exact "), testing::HasSubstr(" --gres=gpu:1 ")));
}

TEST(StepBlocked, IsQuietWhereStepsTakeTurnsByDesign) {
    EXPECT_EQ(verdicts_on("-n2 --gpus-per-task=1", "for i in 1 2 3 4; do srun --exact -n1 ./train & done; wait"), "");
}

TEST(StepBlocked, InheritedMemoryIsANoteWithoutACluster) {
    const auto alone = [](const std::string& memory) {
        const std::string body = "for i in 1 2; do srun --exact -n1 --gres=gpu:1 " + memory + " ./train & done; wait";
        return verdicts_on({{"job.sh", batch_script({"-N1 -n2 --gres=gpu:2 --mem=8G"}, body)}});
    };
    EXPECT_EQ(alone(""), "note step-blocked job.sh:3");
    EXPECT_EQ(alone("--mem=4G"), "");
}

TEST(StepBlocked, MemoryIsSharedAmongAsManyStepsAsTheGpusAllow) {
    const std::string body = "for i in {1..8}; do srun --exact -n1 -c1 --gres=gpu:1 ./train & done; wait";
    EXPECT_THAT(check(job_files("-N1 -n1 -c4 --gres=gpu:4 --mem=8G", body), "24.11").text(),
                testing::HasSubstr("--mem=2048M"));
}

TEST(StepBlocked, IsANoteBehindAThrottleAndQuietBehindAWait) {
    const auto behind = [](const std::string& wait, const std::string& share) {
        return verdicts_on("-N1 -n2 --gres=gpu:2",
                           "for i in 1 2 3 4; do " + wait + "; srun --exact -n1 " + share + " ./train & done");
    };
    const std::string throttle = "while [ $(jobs -r | wc -l) -ge 2 ]; do wait -n; done";
    EXPECT_EQ(behind(throttle, ""), "note step-blocked job.sh:3");
    EXPECT_EQ(behind(throttle, "--gres=gpu:1"), "");
    EXPECT_EQ(behind("wait -n", ""), "");
    EXPECT_EQ(behind("[ -e slow ] && wait", ""), "");
}

TEST(LauncherTimesTasks, CountsNoWorkersOfCopiesThatReachOtherNodes) {
    EXPECT_THAT(check(job_files(one_task_a_node, "srun deepspeed -H hosts --num_gpus 4 train.py")).text(),
                testing::HasSubstr("2 times, and each copy starts workers on every node"));
}

TEST(MissingSrun, RayStartActsOnlyOnItsOwnNode) {
    EXPECT_EQ(verdicts_on(one_task_a_node, "ray start --address=$HEAD --block"), "note missing-srun job.sh:3");
    EXPECT_EQ(verdicts_on(one_task_a_node, "ray start --head; srun -N1 -n1 -r1 ray start --block & python train.py"),
              "");
    EXPECT_EQ(verdicts_on(one_task_a_node, "ray up cluster.yaml"), "");
}

TEST(CommandCannotRun, ABlankAfterABackslashIsRemoved) {
    EXPECT_EQ(verdicts_on("--gres=gpu:1", "srun -n1 \\ \n ./train"), "error command-cannot-run job.sh:3");
    EXPECT_EQ(mended_job("--gres=gpu:1", "srun -n1 \\  \n ./train"), "#SBATCH --gres=gpu:1\nsrun -n1 \\\n ./train\n");
    EXPECT_EQ(verdicts_on("--gres=gpu:1", "srun ./train --separator \\ "), "");
}

TEST(CommandCannotRun, ALineOfOptionsIsNoCommand) {
    EXPECT_EQ(verdicts_on("--gres=gpu:1", "./train\n --fast"), "warning command-cannot-run job.sh:4");
    EXPECT_EQ(verdicts_on("--gres=gpu:1", "./train \\\n# --slow \\\n --fast"), "warning command-cannot-run job.sh:5");
    EXPECT_EQ(verdicts_on("--gres=gpu:1", "apptainer run --nv tool.sif \\\n --fast"), "");
}

TEST(CommandCannotRun, TorchrunRunsPythonItself) {
    EXPECT_EQ(verdicts_on("--gres=gpu:1", "torchrun /usr/bin/python3 train.py"), "error command-cannot-run job.sh:3");
    EXPECT_EQ(verdicts_on("--gres=gpu:1", "torchrun --no_python python train.py"), "");
    EXPECT_EQ(verdicts_on("--gres=gpu:1", "python -m torch.distributed.run python_job.py"), "");
}

}  // namespace
}  // namespace gresly
