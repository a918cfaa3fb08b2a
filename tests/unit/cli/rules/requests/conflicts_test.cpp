#include "cli/rules/requests/samples.hpp"

namespace gresly {
namespace {

using testing::ElementsAre;

const std::string mixed_types_message =
    "sbatch: error: Invalid GRES specification (with and without type identification)\n";

TEST(TypedUntypedMix, IsFoundInADaskCallInEitherOrder) {
    const auto call = [](const std::string& directives) {
        return "import dask_jobqueue as dj\n\nworkers = dj.SLURMCluster(cores=2, memory='9GB', queue='viz',\n"
               "    job_extra=[" +
               directives + "])\n";
    };
    for (const std::string directives : {"'-G 2', '--gres=gpu:l40:2'", "'--gres=gpu:l40:2', '--gpus=2'"}) {
        const CheckResult checked = check({{"start_pool.py", call(directives)}, {"stderr.log", mixed_types_message}});
        EXPECT_THAT(checked.problems(), ElementsAre("typed-untyped-mix start_pool.py:4"));
        EXPECT_THAT(checked.diagnosis.unexplained, testing::IsEmpty());
    }
    EXPECT_EQ(corrected({{"p.py", call("'-G 2', '--gres=gpu:l40:2'")}}, "p.py"), call("'--gres=gpu:l40:2'"));
}

TEST(TypedUntypedMix, KeepsACountThatSaysMore) {
    EXPECT_EQ(problem_of({"--gpus=8", "--gres=gpu:h100:4"}),
              "typed-untyped-mix job.sh:2: --gpus=8 asks for any GPU and --gres=gpu:h100:4 for one type, and Slurm "
              "refuses a job that does both => write --gpus=h100:8 in place of --gpus=8");
}

TEST(TypedUntypedMix, IsReportedOnceForAPortalsTemplateAndLog) {
    const Files files{{"submit.yml.erb", "script:\n  gpus_per_node: 1\n  native:\n    - \"--gpus=t4:<%= n %>\"\n"},
                      {"error.log", "execve = [{}, \"sbatch\", \"--gpus-per-node\", \"1\", \"--gpus=t4:1\"]\n" +
                                        mixed_types_message}};
    EXPECT_THAT(check(files).problems(), ElementsAre("typed-untyped-mix submit.yml.erb:2"));
}

TEST(TypedUntypedMix, IsFoundWhereOnlyTheProseNamesTheSecondOption) {
    const std::string post = "This script works:\n\n```\n" + batch_script({"--gres=gpu:v100:1"}) +
                             "```\n\nBut when I add --gpus=1 to it I get this:\n\n" + mixed_types_message;
    EXPECT_THAT(check({{"-", post}}).problems(), ElementsAre("typed-untyped-mix -:9"));
}

TEST(OptionConflict, IsOnlyANoteWhereTheOutputShowsThatTheJobRan) {
    const Files files{{"bench.sbatch", batch_script({"--gpus 2", "--ntasks=16", "--gres=gpu:2", "--nodes=4"},
                                                    "srun --container-image=hub#nccl:2 all_gather_perf -b 8 -e 1G")},
                      {"slurm-77.out", "k3: Test CUDA failure common.cu:941 'invalid device ordinal'\n"}};
    const CheckResult checked = check(files, "22.05");
    EXPECT_THAT(checked.problems(), ElementsAre("ranks-exceed-gpus bench.sbatch:3"));
    EXPECT_NE(checked.find("option-conflict"), nullptr);
    EXPECT_THAT(check({{"bench.sbatch", files.at("bench.sbatch")}}, "22.05").problems(),
                testing::Contains("option-conflict bench.sbatch:2"));
}

TEST(OptionConflict, NamesTheOptionsAndACure) {
    EXPECT_EQ(problem_of({"-N 3", "--gpus=2"}),
              "option-conflict job.sh:3: --gpus=2 and --nodes=3 give 2 GPUs to 3 nodes, and each node needs one, so"
              " Slurm refuses the job => write --gpus=3 in place of --gpus=2");
    EXPECT_EQ(problem_of({"--gpus-per-task=1"}),
              "option-conflict job.sh:2: --gpus-per-task=1 needs a number of tasks, so Slurm refuses the job => add"
              " --ntasks=1");
    EXPECT_EQ(problem_of({"--gpus-per-socket=1"}),
              "option-conflict job.sh:2: --gpus-per-socket=1 needs --sockets-per-node, so Slurm refuses the job => "
              "add --sockets-per-node=1");
    EXPECT_EQ(problem_of({"-G1", "--mem=4G", "--mem-per-gpu=8G"}),
              "option-conflict job.sh:4: --mem-per-gpu=8G and --mem=4G exclude each other, so Slurm refuses the job"
              " => remove --mem-per-gpu=8G");
    EXPECT_EQ(problem_of({"-N2", "-n1", "--gres=gpu:4"}),
              "option-conflict job.sh:2: the job has fewer tasks than nodes, so Slurm gives it only 1 node => ask "
              "for at least one task on each node");
}

TEST(OptionConflict, DasksOwnDirectiveIsSkippedAndNotRemoved) {
    const CheckResult checked =
        check({{"p.py", "SLURMCluster(cores=1, memory='2GB', job_extra=['-G1', '--mem-per-gpu=2G'])\n"}}, "24.11");
    EXPECT_EQ(first_problem(checked),
              "option-conflict p.py:1: --mem-per-gpu=2G and --mem=2G exclude each other, so Slurm refuses the "
              "job => add \"--mem=\" to job_directives_skip");
}

TEST(SelectPlugin, OffersTheSameGpusThroughGres) {
    const std::string conf = "SlurmctldHost=ctl\nSelectType=select/cons_res\nGresTypes=gpu\n"
                             "NodeName=k[1-2] CPUs=8 Gres=gpu:k80:4\nPartitionName=all Nodes=k[1-2] Default=YES\n";
    EXPECT_EQ(corrected({{"slurm.conf", conf}, {"job.sh", batch_script({"-N2", "--gpus=k80:6"})}}, "job.sh", "22.05"),
              batch_script({"-N2", "--gres=gpu:k80:3"}));
}

TEST(SelectPlugin, IsToldByTheMessageAlone) {
    EXPECT_THAT(check({{"terminal.txt", "$ srun -G 2 hostname\nsrun: error: Unable to allocate resources: Requested "
                                        "GRES option unsupported by configured SelectType plugin\n"}})
                    .problems(),
                ElementsAre("select-plugin-unsupported terminal.txt:1"));
}

}  // namespace
}  // namespace gresly
