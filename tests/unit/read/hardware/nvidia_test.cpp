#include "read/hardware/listings.hpp"

namespace gresly {
namespace {

constexpr std::string_view two_gpu_table = R"(
| NVIDIA-SMI 550.54.15    Driver Version: 550.54.15    CUDA Version: 12.4     |
| GPU  Name        Persistence-M| Bus-Id        Disp.A | Volatile Uncorr. ECC |
|===============================+======================+======================|
|   0  Tesla V100-SXM2...  On   | 00000000:3B:00.0  On |                    0 |
|ERR!   33C    P0    41W / 250W |    900MiB / 32768MiB |     97%   E. Process |
|                               |                      |                  N/A |
+-------------------------------+----------------------+----------------------+
|   1  NVIDIA A100 80GB    Off  | 0000B57E:00:00.0 Off |                   On |
| N/A   34C    P0    43W / 250W |      0MiB / 81920MiB |     N/A      Default |
|                               |                      |              Enabled |
| MIG devices:                                                                |
|  1    2   0   0  |     19MiB / 40192MiB | 42      0 |  3   0    2    0    0 |
|                  |      0MiB / 65535MiB |           |                       |
|  1    9   0   1  |      6MiB /  9728MiB | 14      0 |  1   0    0    0    0 |
| Processes:                                                                  |
|    0   N/A  N/A      4711      C   python                            898MiB |
)";

TEST(NvidiaTable, ReadsGpusTheirLoadAndMigDevices) {
    const Listing listing = only_listing(two_gpu_table);
    EXPECT_THAT(gpu_lines(listing.machine.gpus.or_empty()),
                ElementsAre("Tesla V100-SXM2... 0000:3b:00.0 32768MB",
                            "NVIDIA A100 80GB b57e:00:00.0 81920MB mig:3g.40gb:1g.10gb"));
    const Gpu& first = listing.machine.gpus.or_empty().front();
    EXPECT_EQ(first.percent_busy, 97);
    EXPECT_EQ(first.used_memory_mb, 900);
    EXPECT_EQ(first.exclusive_process, true);
    EXPECT_EQ(first.drives_display, true);
    EXPECT_EQ(two_gpu_table.substr(first.at.begin, first.at.end - first.at.begin), "Tesla V100-SXM2...");
    EXPECT_EQ(listing.machine.driver_version.or_empty(), "550.54.15");
    EXPECT_EQ(listing.coverage, Coverage::whole);
}

TEST(NvidiaTable, SurvivesWhatForumsDoToIt) {
    std::string squeezed(two_gpu_table);
    while (contains(squeezed, "  ")) {
        squeezed = replace_all(squeezed, "  ", " ");
    }
    EXPECT_EQ(gpus_in(squeezed), gpus_in(two_gpu_table));
    EXPECT_EQ(gpus_in(replace_all(two_gpu_table, "\n", "\r\n")), gpus_in(two_gpu_table));
    EXPECT_EQ(gpus_in(replace_all(two_gpu_table, "  ", "\xC2\xA0 ")), gpus_in(two_gpu_table));
}

TEST(NvidiaTable, OfRepeatedTablesTheLastCounts) {
    EXPECT_EQ(gpus_in(std::string(two_gpu_table) + std::string(two_gpu_table)).size(), 2U);
}

TEST(NvidiaList, ReadsMigInstancesAndLostGpus) {
    EXPECT_THAT(gpus_in("GPU 0: NVIDIA A30 (UUID: GPU-a)\n"
                        "  MIG 2g.12gb     Device  0: (UUID: MIG-b)\n"
                        "Unable to determine the device handle for gpu 0000:3E:00.0: GPU is lost\n"
                        "GPU 2: Orin (nvgpu) (UUID: GPU-c)\n"),
                ElementsAre("NVIDIA A30 GPU-a mig:2g.12gb", "nvidia 0000:3e:00.0 lost", "Orin (nvgpu) GPU-c"));
}

TEST(NvidiaList, KnowsWhenItShowsOnlyAPart) {
    const std::string_view first = "GPU 0: Tesla T4 (UUID: GPU-a)\n";
    EXPECT_EQ(only_listing(first, "nvidia-smi -L").coverage, Coverage::whole);
    EXPECT_EQ(only_listing(first, "nvidia-smi -L | head -1").coverage, Coverage::some);
    EXPECT_EQ(only_listing(first, "srun --gres=gpu:1 nvidia-smi -L").coverage, Coverage::job);
    EXPECT_EQ(only_listing("GPU 3: Tesla T4 (UUID: GPU-a)\n").coverage, Coverage::some);
    EXPECT_EQ(only_listing("Unable to determine the device handle for GPU0: 0000:01:00.0: Unknown Error").coverage,
              Coverage::some);
}

TEST(NvidiaList, KeepsLabelledHostsApart) {
    const std::vector<Listing> listings = listings_in("n1: GPU 0: Tesla T4 (UUID: GPU-a)\n"
                                                      "n2: GPU 0: NVIDIA L4 (UUID: GPU-b)\n"
                                                      "n1: GPU 1: Tesla T4 (UUID: GPU-c)\n");
    ASSERT_EQ(listings.size(), 2U);
    EXPECT_EQ(listings[0].host, "n1");
    EXPECT_THAT(gpu_lines(listings[0].machine.gpus.or_empty()), ElementsAre("Tesla T4 GPU-a", "Tesla T4 GPU-c"));
    EXPECT_EQ(listings[1].host, "n2");
}

TEST(NvidiaDriver, ReadsErrorsAndTheModulesVersion) {
    EXPECT_EQ(only_listing("Failed to initialize NVML: Driver/library version mismatch\n").machine.nvml.value(),
              Nvml::version_mismatch);
    EXPECT_EQ(only_listing("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.")
                  .machine.nvml.value(),
              Nvml::driver_not_loaded);
    EXPECT_EQ(only_listing("NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86.15  Release Build")
                  .machine.driver_version.or_empty(),
              "570.86.15");
}

TEST(NvidiaTopology, ReadsLinksAndAffinityPastCardsAndColours) {
    const Listing listing = only_listing("\t\x1b[4mGPU0\tGPU1\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\x1b[0m\n"
                                         "GPU0\t X \tNV12\tPIX\t0-3,8-11\t0\t\tN/A\n"
                                         "GPU1\tNV12\t X \tSYS\t4-7,12-15\t1\t\tN/A\n"
                                         "NIC0\tPIX\tSYS\t X \n");
    EXPECT_THAT(gpu_lines(listing.machine.gpus.or_empty()),
                ElementsAre("nvidia cpus=0-3,8-11 numa=0", "nvidia cpus=4-7,12-15 numa=1"));
    EXPECT_THAT(*listing.machine.gpus.or_empty().back().nvlinks, ElementsAre(12, 0));
}

TEST(NvidiaTopology, AnEmptyAffinityMeansAJob) {
    const Listing listing = only_listing("     GPU0 GPU1 CPU Affinity NUMA Affinity GPU NUMA ID\n"
                                         "GPU0 X SYS 0-1 0 N/A\n"
                                         "GPU1 SYS X 1 N/A\n");
    EXPECT_THAT(gpu_lines(listing.machine.gpus.or_empty()), ElementsAre("nvidia numa=0", "nvidia numa=1"));
    EXPECT_EQ(listing.coverage, Coverage::job);
}

TEST(NvidiaQuery, MinorsNeedNotFollowTheIndex) {
    const Listing listing = only_listing(R"(
Driver Version : 610.57.04 [Deprecated; see KMD Version]
Attached GPUs : 2
GPU 00000000:01:00.0
    Product Name : NVIDIA A100
    MIG Mode
        Current : Enabled
    MIG Device
        GPU Instance ID : 7
        Compute Instance ID : 0
        Multiprocessor count : 14
        FB Memory Usage
            Total : 4864 MiB
    GPU UUID : GPU-a
    Minor Number : 1
    FB Memory Usage
        Total : 40960 MiB
    BAR1 Memory Usage
        Total : 65536 MiB
GPU 00000000:41:00.0
    Product Name : Tesla T4
    MIG Mode
        Current : N/A
    Minor Number : 0
)");
    EXPECT_THAT(gpu_lines(listing.machine.gpus.or_empty()),
                ElementsAre("NVIDIA A100 /dev/nvidia1 0000:01:00.0 GPU-a 40960MB mig:1g.5gb",
                            "Tesla T4 /dev/nvidia0 0000:41:00.0"));
    EXPECT_THAT(listing.machine.gpus.or_empty().front().mig->front().capability_minors, ElementsAre(201, 202));
    EXPECT_EQ(listing.machine.driver_version.or_empty(), "610.57.04");
}

TEST(NvidiaQuery, ReadsWhatGrepLeaves) {
    EXPECT_THAT(gpus_in("Product Name : NVIDIA L4\nMinor Number : 1\nProduct Name : NVIDIA A10\nMinor Number : 0\n"),
                ElementsAre("NVIDIA L4 /dev/nvidia1", "NVIDIA A10 /dev/nvidia0"));
    EXPECT_EQ(only_listing("Minor Number : 1\nMinor Number : 6\n").coverage, Coverage::some);
}

TEST(NvidiaXml, ReadsGpusAndNoticesThatSomeAreMissing) {
    const Listing listing = only_listing(R"(<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">
<nvidia_smi_log><attached_gpus>4</attached_gpus>
<gpu id="00000000:17:00.0"><product_name>NVIDIA A40</product_name><minor_number>N/A</minor_number>
<fb_memory_usage><total>46068 MiB</total></fb_memory_usage></gpu></nvidia_smi_log>)");
    EXPECT_THAT(gpu_lines(listing.machine.gpus.or_empty()), ElementsAre("NVIDIA A40 0000:17:00.0 46068MB"));
    EXPECT_EQ(listing.coverage, Coverage::some);
}

TEST(NvidiaCsv, TakesItsColumnsFromTheHeadingOrTheCommand) {
    EXPECT_THAT(
        gpus_in(
            "name, memory.total [MiB], index, uuid\nNVIDIA L4, 23034 MiB, 1, [N/A]\nTesla T4, 15360 MiB, 0, GPU-a\n"),
        ElementsAre("Tesla T4 GPU-a 15360MB", "NVIDIA L4 23034MB"));
    EXPECT_THAT(gpus_in("NVIDIA L4\nNVIDIA L4\n", "nvidia-smi --query-gpu=name --format=csv,noheader"),
                ElementsAre("NVIDIA L4", "NVIDIA L4"));
    EXPECT_THAT(gpus_in("name\nNVIDIA L4\n", "nvidia-smi --query-gpu=name --format=csv"), ElementsAre("NVIDIA L4"));
    EXPECT_TRUE(listings_in("gpu_uuid, pid, used_memory [MiB]\nGPU-a, 12, 5 MiB\n").empty());
}

TEST(NvidiaProc, ReadsWholeFilesAndGrepsLines) {
    const std::string_view one =
        "Model: \t\t NVIDIA L4\nIRQ: 16\nGPU UUID: \t GPU-a\nBus Location: \t 0000:70:00.0\nDevice Minor: \t 1\n";
    EXPECT_THAT(gpus_in(one), ElementsAre("NVIDIA L4 /dev/nvidia1 0000:70:00.0 GPU-a"));
    EXPECT_EQ(only_listing(one).coverage, Coverage::some);
    EXPECT_THAT(gpus_in("/proc/driver/nvidia/gpus/0000:41:00.0/information:Device Minor: 0\n"
                        "/proc/driver/nvidia/gpus/0000:01:00.0/information:Device Minor: 1\n"),
                ElementsAre("nvidia /dev/nvidia1 0000:01:00.0", "nvidia /dev/nvidia0 0000:41:00.0"));
}

}  // namespace
}  // namespace gresly
