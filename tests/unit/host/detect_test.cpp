#include "gresly/host/detect.hpp"

#include "support/gpus.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace gresly {
namespace {

using testing::ElementsAre;

/// A machine of two sockets, whose CPU ids alternate between them, and with no NVML.
class ReplayedMachine : public testing::Test {
protected:
    void SetUp() override { ASSERT_NE(mkdtemp(root_.data()), nullptr); }
    void TearDown() override { std::filesystem::remove_all(root_); }

    void put(const std::string& path, std::string_view text) const {
        std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
        std::ofstream(root_ + path) << text << '\n';
    }

    void add_card(const std::string& address, std::string_view vendor, std::string_view kind,
                  std::string_view cpus) const {
        put("/sys/bus/pci/devices/" + address + "/vendor", vendor);
        put("/sys/bus/pci/devices/" + address + "/class", kind);
        put("/sys/bus/pci/devices/" + address + "/local_cpulist", cpus);
    }

    [[nodiscard]] Detection detect() const {
        return detect_machine({.root = root_,
                               .nvml_library = root_ + "/none.so",
                               .topology = "pack:2 core:2 pu:2(indexes=0,4,2,6,1,5,3,7)"});
    }

private:
    std::string root_ = testing::TempDir() + "gresly-machine-XXXXXX";
};

TEST_F(ReplayedMachine, NoGpuIsAPlainAnswer) {
    put("/proc/sys/kernel/hostname", "login1.example.org");
    add_card("0000:00:02.0", "0x8086", "0x030000", "0-7");
    add_card("0000:03:00.0", "0x1a03", "0x030000", "0-7");
    const Detection found = detect();
    EXPECT_EQ(found.host, "login1");
    EXPECT_TRUE(found.machine.gpus.is_known() && found.machine.gpus.value().empty());
    EXPECT_EQ(found.machine.layout.value(), (CpuLayout{2, 2, 2}));
    EXPECT_EQ(found.cpus_of_core, (std::vector<Indexes>{{0, 4}, {2, 6}, {1, 5}, {3, 7}}));
    EXPECT_THAT(found.notes, ElementsAre());
    EXPECT_EQ(found.slurm_has_nvml_plugin, std::nullopt);
}

TEST_F(ReplayedMachine, WithoutNvmlTheKernelModuleIsAsked) {
    add_card("0000:3b:00.0", "0x10de", "0x030200", "1,3,5,7");
    put("/proc/driver/nvidia/gpus/0000:3b:00.0/information",
        "Model: \t\t Tesla T4\nGPU UUID: \t GPU-????\nDevice Minor: \t 2");
    put("/proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.154.05  Thu Dec 28");
    const Detection found = detect();
    EXPECT_THAT(gpu_lines(found.machine.gpus.or_empty()),
                ElementsAre("Tesla T4 /dev/nvidia2 0000:3b:00.0 cores=2-3 no-file"));
    EXPECT_EQ(found.machine.nvml.value(), Nvml::no_library);
    EXPECT_EQ(found.machine.driver_version.or_empty(), "535.154.05");
    EXPECT_EQ(found.notes.at(1), "/dev/nvidia2 does not exist, and slurmd will not start without it");
}

TEST_F(ReplayedMachine, ACardWithoutADriverIsShownAndAPassedThroughOneIsNot) {
    add_card("0000:3b:00.0", "0x10de", "0x030200", "0,2,4,6");
    add_card("0000:3b:00.1", "0x10de", "0x040300", "0,2,4,6");
    add_card("0000:5e:00.0", "0x10de", "0x030200", "0,2,4,6");
    put("/sys/bus/pci/drivers/vfio-pci/0000:5e:00.0", "");
    const Detection found = detect();
    EXPECT_THAT(gpu_lines(found.machine.gpus.or_empty()), ElementsAre("nvidia 0000:3b:00.0 cores=0-1 no-file"));
    EXPECT_EQ(found.machine.nvml.value(), Nvml::driver_not_loaded);
}

TEST_F(ReplayedMachine, AmdAndIntelComeFromSysfs) {
    add_card("0000:c1:00.0", "0x1002", "0x120000", "1,3,5,7");
    put("/sys/bus/pci/devices/0000:c1:00.0/product_name", "AMD Instinct MI300X");
    put("/sys/bus/pci/devices/0000:c1:00.0/mem_info_vram_total", "1073741824");
    put("/sys/bus/pci/devices/0000:c1:00.0/drm/renderD129/dev", "226:129");
    put("/sys/bus/pci/devices/0000:c1:00.0/unique_id", "4b2c1a9f0d3e5c77");
    put("/dev/dri/renderD129", "");
    add_card("0000:29:00.0", "0x8086", "0x038000", "0,2,4,6");
    put("/sys/bus/pci/devices/0000:29:00.0/device", "0x0bd5");
    put("/sys/bus/pci/devices/0000:29:00.0/drm/renderD128/dev", "226:128");
    put("/dev/dri/renderD128", "");
    EXPECT_THAT(
        gpu_lines(detect().machine.gpus.or_empty()),
        ElementsAre("Intel 0x0bd5 /dev/dri/renderD128 0000:29:00.0 cores=0-1",
                    "AMD Instinct MI300X /dev/dri/renderD129 0000:c1:00.0 GPU-4b2c1a9f0d3e5c77 cores=2-3 1024MB"));
}

TEST_F(ReplayedMachine, SlurmsNvmlPluginIsLookedFor) {
    put("/usr/lib64/slurm/gres_gpu.so", "");
    EXPECT_EQ(detect().machine.nvml.value(), Nvml::no_plugin);
    put("/usr/lib64/slurm/gpu_nvml.so", "");
    EXPECT_EQ(detect().slurm_has_nvml_plugin, true);
}

}  // namespace
}  // namespace gresly
