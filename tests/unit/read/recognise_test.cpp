#include "gresly/read/recognise.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

using enum DocumentKind;

constexpr std::string_view one_gpu = "GPU 0: Tesla T4 (UUID: GPU-1a2b3c4d-0000-1111-2222-333344445555)\n";

TEST(Recognise, GoesByContent) {
    EXPECT_EQ(kind_of_text("GresTypes=gpu\nNodeName=a CPUs=4\n", "notes"), slurm_conf);
    EXPECT_EQ(kind_of_text("Name=gpu File=/dev/nvidia0\n", "b.txt"), gres_conf);
    EXPECT_EQ(kind_of_text("NodeName=a Arch=x86_64 CoresPerSocket=4\n   CPUAlloc=0 CPUTot=4\n", ""), slurm_output);
    EXPECT_EQ(kind_of_text("[2024-01-01T00:00:00.000] slurmd version 23.11.1 started\n", "job.out"), daemon_log);
    EXPECT_EQ(kind_of_text("#!/bin/sh\necho 'No devices were found'\n", "x"), script);
    EXPECT_EQ(kind_of_text("import torch\nraise RuntimeError('invalid device ordinal')\n", "x"), program);
    EXPECT_EQ(kind_of_text("FROM ubuntu:22.04\nRUN true\n", ""), container);
    EXPECT_EQ(kind_of_text("[Unit]\nAfter=munge.service\n", ""), system);
    EXPECT_EQ(kind_of_text("step 1\nRuntimeError: No CUDA GPUs are available\n", ""), output);
}

TEST(Recognise, TakesAListingInAJobsOutputForOutput) {
    EXPECT_EQ(kind_of_text(one_gpu, "gpus.txt"), hardware);
    EXPECT_EQ(kind_of_text(one_gpu, "nvidia-smi.out"), hardware);
    EXPECT_EQ(kind_of_text(one_gpu, "slurm-12.out"), output);
}

TEST(Recognise, LeavesOtherFilesAlone) {
    EXPECT_EQ(kind_of_text(R"({"cause": "invalid device ordinal"})", "answer.json"), unrecognised);
    EXPECT_EQ(kind_of_text("SwitchName=s0 Nodes=a\n", "topology.conf"), topology);
    EXPECT_EQ(kind_of_text("milk, eggs\n", "list.txt"), unrecognised);
}

TEST(Recognise, KnowsTheNamesOfFormatsAlsoRotatedAndCompressed) {
    for (const char* name : {"gres.conf", "a/job.sh", "gpu.Dockerfile", "slurmd.log.2.gz", "slurmd.log-20240301"}) {
        EXPECT_TRUE(names_a_format(name)) << name;
    }
    for (const char* name : {"", "12", "mail.txt", "mail.gz", "gres.conf.1", "slurmd.log.", "catalog-1"}) {
        EXPECT_FALSE(names_a_format(name)) << name;
    }
}

}  // namespace
}  // namespace gresly
