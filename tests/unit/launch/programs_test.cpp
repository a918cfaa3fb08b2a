#include "gresly/launch/programs.hpp"

#include "gresly/base/text.hpp"

#include <gmock/gmock.h>

#include "gresly/read/programs/python.hpp"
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
                .global_rank = Fact<int>::known(5, {}),
                .local_size = Fact<int>::known(4, {}),
                .slots = slots,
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

    /// The ordinals that a Python program opens.
    Indexes opened_by(const std::string& code, const std::string& arguments = "", const std::string& module = "") {
        const std::array modules{PythonModule{"own.py", ShellText::made(module)}};
        return described("python t.py " + arguments, read_python(ShellText::made(code), modules)).choice.ordinals;
    }

    std::vector<int> slots{3, 3};
    std::vector<ShellWord> words;
    std::map<std::string, std::string> variables;
};

TEST_F(Programs, WrappersAndContainersAreLookedThrough) {
    for (const char* line :
         {"env -u A B=1 ./a.out", "timeout -k 5 1h a.out", "numactl --membind 0 a.out", "conda run -n e a.out",
          "nsys profile -o report --stats=true a.out", "nsys profile --gpu-metrics-devices all a.out",
          "apptainer exec --memory 4G --nv i.sif a.out", "apptainer -q exec --nv -B /d image.sif a.out x",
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
    EXPECT_THAT(launcher("deepspeed --hostfile h --num_gpus 2 t.py").spread, ElementsAre(2, 2));
    EXPECT_EQ(launcher("deepspeed t.py").nodes.or_zero(), 1);
    EXPECT_TRUE(child("deepspeed --num_nodes 2 t.py").fault);
    EXPECT_EQ(child("deepspeed --num_gpus 2 t.py").variables.at(0).value->view(), "0,1");
    EXPECT_EQ(launcher("deepspeed t.py").workers.or_zero(), 4);
    EXPECT_EQ(launcher("deepspeed --include localhost:1,2,3 t.py").workers.or_zero(), 3);
    EXPECT_EQ(launcher("mpirun a").workers.or_zero(), 3);
    EXPECT_EQ(launcher("mpirun --map-by ppr:5:node a").workers.or_zero(), 5);
    EXPECT_THAT(launcher("mpirun -np 5 --map-by node a").spread, ElementsAre(3, 2));
    EXPECT_THAT(launcher("mpirun -np 4 a").spread, ElementsAre(3, 1));
    EXPECT_THAT(launcher("mpiexec -n 4 -ppn 2 a").spread, ElementsAre(2, 2));
    EXPECT_TRUE(launcher("mpirun -np 4 --hostfile h a").workers.is_unknown());
    EXPECT_EQ(child("mpiexec -genv A 1 -genv B=2 a").variables.size(), 2);
}

TEST_F(Programs, NcclTestsOpenABlockOfDevicesForEachLocalRank) {
    EXPECT_THAT(described("all_reduce_perf_mpi -b 8").choice.ordinals, ElementsAre(1));
    EXPECT_THAT(described("build/alltoall_perf -g2 --nthreads 2").choice.ordinals, ElementsAre(4, 5, 6, 7));
    variables["NCCL_TESTS_DEVICE"] = "0";
    EXPECT_THAT(described("all_reduce_perf").choice.ordinals, ElementsAre(0));
}

TEST_F(Programs, LightningLeavesItsProcessesToSlurmOnlyInSlurmMode) {
    const ProgramSource source{.trainer = Trainer{.devices = Formula{.kind = Formula::Kind::number, .number = 2}}};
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

TEST_F(Programs, TheDeviceIsFollowedThroughTheProgram) {
    variables["SLURM_LOCALID"] = "1";
    variables["SLURM_PROCID"] = "5";
    const std::vector<std::pair<std::string, Indexes>> cases{
        {"model.cuda()", {0}},
        {"d = torch.device('cuda' if torch.cuda.is_available() else 'cpu')\nm.to(d)\nx.to(torch.float16)", {0}},
        {"m.to('cuda:2')", {2}},
        {"slot = int(os.environ.get('SLURM_LOCALID', 0))\ndev = "
         "torch.device(f'cuda:{slot}')\ntorch.cuda.set_device(dev)",
         {1}},
        {"torch.cuda.set_device(args.local_rank)", {1}},
        {"rank = dist.get_rank()\nm.to(rank)", {5}},
        {"r = int(os.environ['SLURM_PROCID'])\ntorch.cuda.set_device(r % torch.cuda.device_count())", {1}},
        {"r = dist.get_rank()\nn = torch.cuda.device_count()\nm.to(r - n * (r // n))", {1}},
        {"m.to('cuda:%d' % (2 * int(os.getenv('SLURM_LOCALID')) + 1))", {3}},
        {"class T:\n  def __init__(self, gpu):\n    self.gpu = gpu\n    "
         "m.to(self.gpu)\nT(int(os.environ['SLURM_LOCALID']))",
         {1}},
        {"def pick():\n  return 3\ntorch.cuda.set_device(pick())", {3}},
        {"if a:\n  args.g = int(os.environ['LOCAL_RANK'])\nelif b:\n  args.g = int(os.environ['SLURM_PROCID']) % "
         "4\ntorch.cuda.set_device(args.g)",
         {1}},
        {"m = nn.DataParallel(m).cuda()", {0, 1, 2, 3}},
        {"from transformers import Trainer\nTrainer(m)", {0, 1, 2, 3}},
        {"import tensorflow as tf", {0}},
        {"LLM(model, tensor_parallel_size=2)", {0, 1}},
        {"m.to(args.device)", {}},
        {"g = 0\nif many:\n    g = 1\ntorch.cuda.set_device(g)", {}},
        {"g = 0\nfor g in gpus:\n    m.to(g)", {}},
        {"a = b\nb = a\nm.to(a)", {}},
        {"# m.cuda()\n\"\"\"\ntorch.cuda.set_device(1)\n\"\"\"", {}}};
    for (const auto& [code, ordinals] : cases) {
        EXPECT_EQ(opened_by(code), ordinals) << code;
    }
}

TEST_F(Programs, AnOptionGivesTheDeviceOrElseItsDefault) {
    const std::string code =
        "p.add_argument('-g', '--gpu-id', type=int, default=2)\ntorch.cuda.set_device(args.gpu_id)";
    EXPECT_THAT(opened_by(code), ElementsAre(2));
    EXPECT_THAT(opened_by(code, "--gpu-id=3"), ElementsAre(3));
    EXPECT_THAT(opened_by(code, "-g ?"), ElementsAre());
}

TEST_F(Programs, OfAModuleOnlyWhatIsCalledCounts) {
    const std::string module =
        "def pick():\n    torch.cuda.set_device(2)\n\nif __name__ == '__main__':\n    torch.cuda.set_device(3)\n";
    EXPECT_THAT(opened_by("import own\nown.pick()\nm.cuda()", "", module), ElementsAre(2));
    EXPECT_THAT(opened_by("from own import pick\nm.cuda()", "", module), ElementsAre(0));
}

TEST_F(Programs, ApplicationsChooseByTheirOwnRules) {
    const std::vector<std::pair<std::string, Indexes>> cases{
        {"gmx_mpi mdrun", {1}},
        {"gmx_mpi mdrun -gpu_id 02", {0}},
        {"gmx mdrun -ntmpi 2", {0, 1}},
        {"gmx grompp", {}},
        {"gmx mdrun -nb cpu", {}},
        {"lmp -k on g 2 -sf kk", {1}},
        {"lmp -sf gpu -pk gpu 2", {0}},
        {"lmp -in a", {}},
        {"namd3 +devices 3,2,1,0", {2}},
        {"pmemd.cuda.MPI", {1}},
        {"pmemd.cuda", {0}},
        {"relion_refine_mpi --gpu 0:2,3:1:1", {2, 3}},
        {"relion_refine_mpi", {}},
        {"vllm serve m -tp 2 --pipeline-parallel-size=2", {0, 1, 2, 3}},
        {"vllm serve m -tp 8", {}},
        {"python -m sglang.launch_server --tp 4 --dp 4 --enable-dp-attention --nnodes 2", {0, 1}},
        {"ray start --num-gpus 2", {0, 1}}};
    for (const auto& [line, ordinals] : cases) {
        EXPECT_EQ(described(line).choice.ordinals, ordinals) << line;
    }
}

TEST_F(Programs, AnUnknownWordHidesOnlyItself) {
    EXPECT_EQ(launcher("torchrun ? --nproc-per-node 8 t.py").workers.or_zero(), 8);
    EXPECT_EQ(next_program("torchrun ? t.py"), "t.py");
    EXPECT_EQ(next_program("apptainer exec --nv ? python t.py"), "t.py");
    EXPECT_TRUE(child("torchrun ? --lr 3").command.empty());
}

}  // namespace
}  // namespace gresly
