#include "gresly/launch/programs.hpp"

#include "gresly/base/text.hpp"

#include <gmock/gmock.h>

#include <array>
#include <map>

namespace gresly {
namespace {

using testing::ElementsAre;

/// A command of words without blanks, in which "?" is unknown, as local rank 1 with 4 GPUs on one of 2 nodes.
class Programs : public testing::Test {
public:
    Invocation invoke(const std::string& line) {
        words.clear();
        for (const std::string_view word : split_words(line)) {
            words.push_back({word == "?" ? ShellText::unknown() : ShellText::made(word)});
        }
        const auto variable = [this](std::string_view name) {
            const auto found = variables.find(std::string(name));
            return found == variables.end() ? std::nullopt : std::optional(ShellText::made(found->second));
        };
        return {.entry = entry_of(words),
                .variable = variable,
                .accelerate_settings = [](std::string_view) { return std::nullopt; },
                .visible_gpus = Fact<int>::known(4, {}),
                .local_rank = Fact<int>::known(1, {}),
                .slots = Fact<int>::assumed(3),
                .job_nodes = 2};
    }

    ChildCommand child(const std::string& line) { return child_command_of(invoke(line)).value(); }
    Launcher launcher(const std::string& line) { return child(line).launcher.value(); }
    std::string next_program(const std::string& line) { return entry_of(child(line).command).name; }

    Process described(const std::string& line, const ProgramSource& source = {}) {
        Process process;
        describe_program(invoke(line), source, process);
        return process;
    }

    std::vector<ShellWord> words;
    std::map<std::string, std::string> variables;
};

TEST_F(Programs, WrappersAndContainersAreLookedThrough) {
    for (const char* line :
         {"env -u A B=1 ./a.out", "timeout -k 5 1h a.out", "numactl --membind 0 a.out", "conda run -n e a.out",
          "nsys profile -o report --stats=true a.out", "apptainer -q exec --nv -B /d image.sif a.out x",
          "docker run --rm -it --gpus all -v a:b image a.out", "mpirun -np 2 --mca a b --oversubscribe a.out"}) {
        EXPECT_EQ(next_program(line), "a.out") << line;
    }
    EXPECT_FALSE(child_command_of(invoke("conda activate e")));
    EXPECT_FALSE(child_command_of(invoke("apptainer pull image")));
}

TEST_F(Programs, AContainerHasTheDriverOnlyIfItAsks) {
    EXPECT_TRUE(child("singularity exec --nv i.sif a").container->has_driver.or_false());
    EXPECT_FALSE(child("singularity exec i.sif a --nv").container->has_driver.value_or(true));
    EXPECT_TRUE(child("singularity exec ? i.sif a").container->has_driver.is_unknown());
    EXPECT_TRUE(pyxis_container({"nvcr.io#nvidia/pytorch:24.01"}, invoke("a"), {}).has_driver.or_false());
    EXPECT_FALSE(pyxis_container({"ubuntu:22.04"}, invoke("a"), {}).has_driver.value_or(true));
    EXPECT_TRUE(pyxis_container({"./own.sqsh"}, invoke("a"), {}).has_driver.is_unknown());
}

TEST_F(Programs, TorchrunIsKnownInEachSpelling) {
    const Launcher full =
        launcher("python3 -u -m torch.distributed.launch --use_env --nproc_per_node 8 --nnodes=2 --node-rank=1 t.py");
    EXPECT_THAT((std::array{full.workers.or_zero(), full.nodes.or_zero(), full.node_rank.or_zero()}),
                ElementsAre(8, 2, 1));
    EXPECT_TRUE(full.heeds_node_rank.or_false());
    EXPECT_EQ(launcher("torchrun --nproc-per-node gpu t.py").workers.or_zero(), 4);
    EXPECT_FALSE(launcher("torchrun --rdzv_backend c10d t.py").heeds_node_rank.value_or(true));
    EXPECT_TRUE(launcher("torchrun t.py --nproc_per_node 8").workers.is_assumed());
    EXPECT_TRUE(launcher("torchrun ? t.py").workers.is_unknown());
}

TEST_F(Programs, AccelerateCountsTheProcessesOfAllMachines) {
    EXPECT_EQ(launcher("accelerate launch --multi_gpu --num_machines 2 --num_processes 8 t.py").workers.or_zero(), 4);
    EXPECT_TRUE(launcher("accelerate launch --config_file unseen.yaml --num_processes 8 t.py").workers.is_unknown());
    EXPECT_EQ(child("accelerate launch --gpu_ids 2,3 t.py").variables.at(0).value->view(), "2,3");
}

TEST_F(Programs, DeepspeedAndMpirunReachOtherNodesThemselves) {
    EXPECT_TRUE(launcher("deepspeed --num_gpus 2 t.py").nodes.is_absent());
    EXPECT_EQ(launcher("deepspeed t.py").workers.or_zero(), 4);
    EXPECT_EQ(launcher("deepspeed --include localhost:1,2,3 t.py").workers.or_zero(), 3);
    EXPECT_EQ(launcher("mpirun a").workers.or_zero(), 3);
    EXPECT_EQ(launcher("mpirun --map-by ppr:5:node a").workers.or_zero(), 5);
    EXPECT_TRUE(launcher("mpirun -np 8 --map-by node a").workers.is_unknown());
}

TEST_F(Programs, NcclTestsOpenABlockOfDevicesForEachLocalRank) {
    EXPECT_THAT(described("all_reduce_perf_mpi -b 8").choice.ordinals, ElementsAre(1));
    EXPECT_THAT(described("build/alltoall_perf -g2 --nthreads 2").choice.ordinals, ElementsAre(4, 5, 6, 7));
    variables["NCCL_TESTS_DEVICE"] = "0";
    EXPECT_THAT(described("all_reduce_perf").choice.ordinals, ElementsAre(0));
}

TEST_F(Programs, LightningLeavesItsProcessesToSlurmOnlyInSlurmMode) {
    const ProgramSource source{.trainer = Trainer{.devices = Fact<int>::known(2, {})}};
    EXPECT_THAT(described("python t.py", source).choice.ordinals, ElementsAre(0, 1));
    variables["SLURM_NTASKS"] = "2";
    EXPECT_THAT(described("python t.py", source).choice.ordinals, ElementsAre(1));
    EXPECT_EQ(described("python t.py trainer.devices=4").world->tasks_per_node.or_zero(), 4);
    variables["SLURM_JOB_NAME"] = "interactive";
    EXPECT_FALSE(described("python t.py", source).world);
}

TEST_F(Programs, JaxAndSubmititGoByLocalRank) {
    EXPECT_THAT(described("python t.py", {.jax_initialize = Span{}}).choice.ordinals, ElementsAre(1));
    variables["SLURM_LOCALID"] = "1";
    EXPECT_EQ(own_override(invoke("python t.py"), {.submitit_export = Span{}})->value, "1");
}

TEST_F(Programs, OfAnUnknownProgramOnlyItsArgumentsTell) {
    EXPECT_EQ(described("solver in.yaml").choice.by, DeviceChoice::By::unknown);
    EXPECT_THAT(described("caller --device=cuda:0,2").choice.ordinals, ElementsAre(0, 2));
}

TEST_F(Programs, AnAttachedValueLeavesTheNextOptionAlone) {
    EXPECT_THAT(described("all_reduce_perf -b8 -g2").choice.ordinals, ElementsAre(2, 3));
    EXPECT_THAT(described("all_reduce_perf -b8 -e 1G -w -1 -g 2").choice.ordinals, ElementsAre(2, 3));
}

}  // namespace
}  // namespace gresly
