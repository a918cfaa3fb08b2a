#include "gresly/read/logs/facts.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

std::vector<LogFacts> facts_in(std::string text) {
    SourceSet sources;
    return read_log_facts({sources, sources.add("log", std::move(text))});
}

constexpr std::string_view two_detected =
    "slurmd-g1: gpu/nvml: _get_system_gpu_list_nvml: 2 GPU system device(s) detected\n"
    "slurmd-g1: warning: The following autodetected GPUs are being ignored:\n";
constexpr std::string_view second_gpu =
    "slurmd-g1:     GRES[gpu] Type:tesla_t4 Count:1 Cores(8):4-7  Links:2,-1 Flags:HAS_FILE File:/dev/nvidia0\n";
constexpr std::string_view first_gpu =
    "slurmd-g1:     GRES[gpu] Type:tesla_t4 Count:1 Cores(8):0-3  Links:-1,2 Flags:HAS_FILE File:/dev/nvidia1\n";

TEST(LogFacts, PutsDetectedGpusInTheDriversOrder) {
    const auto facts = facts_in(std::string(two_detected).append(second_gpu).append(first_gpu));
    ASSERT_EQ(facts.size(), 1U);
    EXPECT_EQ(facts[0].host, "g1");
    EXPECT_EQ(facts[0].machine.nvml.value(), Nvml::ok);
    const std::vector<Gpu>& gpus = facts[0].machine.gpus.or_empty();
    ASSERT_EQ(gpus.size(), 2U);
    EXPECT_EQ(gpus[0].name, "tesla_t4");
    EXPECT_EQ(gpus[0].minor, 1);
    EXPECT_EQ(gpus[0].cores, (Indexes{0, 1, 2, 3}));
    EXPECT_EQ(gpus[1].nvlinks, (std::vector{2, 0}));
}

TEST(LogFacts, GivesOnlyACountWhenSomeGpusAreNotListed) {
    const auto facts = facts_in(std::string(two_detected).append(second_gpu));
    EXPECT_TRUE(facts.at(0).machine.gpus.is_unknown());
    EXPECT_EQ(facts.at(0).detected_gpus->value, 2);
}

TEST(LogFacts, ReadsTheBlocksOfADebugLog) {
    const auto facts =
        facts_in("slurmd: debug2: gpu/nvml: _get_system_gpu_list_nvml: GPU index 0:\n"
                 "slurmd: debug2: gpu/nvml: _get_system_gpu_list_nvml:     Name: nvidia_a40\n"
                 "slurmd: debug2: gpu/nvml: _get_system_gpu_list_nvml:     Device File (minor number): /dev/nvidia2\n"
                 "slurmd: debug2: gpu/nvml: _get_system_gpu_list_nvml:     Core Affinity Range - Abstract: 2-3\n"
                 "slurmd: gpu/nvml: _get_system_gpu_list_nvml: 1 GPU system device(s) detected\n");
    const Gpu& gpu = facts.at(0).machine.gpus.or_empty().at(0);
    EXPECT_EQ(gpu.name, "nvidia_a40");
    EXPECT_EQ(gpu.minor, 2);
    EXPECT_EQ(gpu.cores, (Indexes{2, 3}));
}

TEST(LogFacts, TrustsTheBannersLayoutOnlyIfSlurmdTookTheHardwares) {
    const std::string banner = "slurmd: CPUs=24 Boards=1 Sockets=2 Cores=6 Threads=2 Memory=64000 TmpDisk=0\n";
    EXPECT_TRUE(facts_in(banner).at(0).machine.layout.is_assumed());
    EXPECT_EQ(facts_in(banner).at(0).machine.memory_mb.or_zero(), 64000);
    const auto facts = facts_in("slurmd: Node reconfigured socket/core boundaries SocketsPerBoard=12:2(hw)\n" + banner);
    EXPECT_TRUE(facts.at(0).machine.layout.is_known());
    EXPECT_EQ(facts.at(0).machine.layout.value(), (CpuLayout{2, 6, 2}));
    EXPECT_EQ(facts_in("slurmd: error: Node configuration differs from hardware: CPUs=16:16(hw) Boards=1:1(hw) "
                       "SocketsPerBoard=16:2(hw) CoresPerSocket=1:4(hw) ThreadsPerCore=1:2(hw)\n" +
                       banner)
                  .at(0)
                  .machine.layout.value(),
              (CpuLayout{2, 4, 2}));
}

TEST(LogFacts, DoesNotTakeAFailedDetectionForAMachineWithoutGpus) {
    const auto facts = facts_in("slurmd: error: Failed to initialize NVML: Driver/library version mismatch\n"
                                "slurmd: gpu/nvml: _get_system_gpu_list_nvml: 0 GPU system device(s) detected\n");
    EXPECT_EQ(facts.at(0).machine.nvml.value(), Nvml::version_mismatch);
    EXPECT_FALSE(facts.at(0).detected_gpus);
}

TEST(LogFacts, ReadsMissingFilesAndReportedCounts) {
    EXPECT_EQ(facts_in("slurmd: fatal: can't stat gres.conf file /dev/nvidia3: No such file or directory\n")
                  .at(0)
                  .machine.missing_devices.at(0)
                  .value,
              "/dev/nvidia3");
    const auto facts = facts_in("slurmctld: error: Setting node n7 state to INVAL with reason:gres/gpu count reported "
                                "lower than configured (3 < 4)\n");
    EXPECT_EQ(facts.at(0).host, "n7");
    EXPECT_EQ(facts.at(0).reported_gpus->value, 3);
}

}  // namespace
}  // namespace gresly
