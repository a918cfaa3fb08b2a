#include "gresly/read/programs/settings.hpp"

#include "gresly/read/programs/recognise.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

TEST(AccelerateSettings, AreReadWithTheirPlaces) {
    SourceSet sources;
    const SourceView view(sources, sources.add("a.yaml", "distributed_type: MULTI_GPU\nnum_machines: 2  # nodes\n"
                                                         "num_processes: 8\nrdzv_backend: 'c10d'\n"));
    const auto settings = read_accelerate_settings(view);
    ASSERT_TRUE(settings);
    EXPECT_EQ(settings->machines.or_zero(), 2);
    EXPECT_EQ(sources.text(settings->processes.at()), "8");
    EXPECT_TRUE(settings->machine_rank.is_assumed());
    EXPECT_EQ(settings->backend.or_empty(), "c10d");
}

TEST(ContainerRecipe, IsThatOfTheLastStage) {
    SourceSet sources;
    const SourceView view(sources,
                          sources.add("Dockerfile", "FROM nvidia/cuda AS build\nENV NVIDIA_VISIBLE_DEVICES=all\n"
                                                    "FROM --platform=linux/amd64 debian:12\n"));
    const auto recipe = read_container_recipe(view);
    ASSERT_TRUE(recipe);
    EXPECT_EQ(recipe->base.value, "debian:12");
    EXPECT_FALSE(recipe->sets_visible_devices);
}

std::string kinds_of(std::string_view text) {
    return std::string(looks_like_script(text) ? "script" : "") + (looks_like_program(text) ? "program" : "") +
           (looks_like_container(text) ? "container" : "");
}

TEST(RecognisePrograms, EachTextHasAtMostOneKind) {
    EXPECT_EQ(kinds_of("#!/usr/bin/env bash\nexec \"$@\"\n"), "script");
    EXPECT_EQ(kinds_of("#SBATCH -N 2\npython <<END\nimport torch\nEND\n"), "script");
    EXPECT_EQ(kinds_of("module load cuda\nsrun ./a.out\n"), "script");
    EXPECT_EQ(kinds_of("import torch\n"), "program");
    EXPECT_EQ(kinds_of("trainer = pl.Trainer(devices=4)\n"), "program");
    EXPECT_EQ(kinds_of("compute_environment: LOCAL_MACHINE\ndistributed_type: FSDP\n"), "program");
    EXPECT_EQ(kinds_of("# syntax\nFROM ubuntu:22.04\nRUN true\n"), "container");
    EXPECT_EQ(kinds_of("Bootstrap: docker\nFrom: ubuntu\n"), "container");
    EXPECT_EQ(
        kinds_of("Traceback (most recent call last):\n  File \"a.py\", line 5, in f\n    torch.cuda.set_device(n)\n"),
        "");
    EXPECT_EQ(kinds_of("srun: error: gpu01: task 0: Exited with exit code 1\n"), "");
    EXPECT_EQ(kinds_of("FROM what I can see it hangs\n"), "");
}

}  // namespace
}  // namespace gresly
