#include "gresly/model/hardware.hpp"

#include "gresly/model/cpu_numbering.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace gresly {
namespace {

std::vector<std::string> types_of_models(std::initializer_list<const char*> names) {
    std::vector<Gpu> gpus;
    for (const char* name : names) {
        gpus.push_back({.name = name});
    }
    std::vector<std::string> types;
    types.reserve(gpus.size());
    for (const Gpu& gpu : gpus) {
        types.push_back(gres_type_of(gpu, gpus));
    }
    return types;
}

std::string cores_near(std::string_view cpus, CpuLayout layout) {
    const std::optional<Indexes> cores = cores_of_cpus(parse_indexes(cpus).value(), layout);
    return cores ? format_indexes(*cores) : "unknown";
}

TEST(GresType, IsTheShortestPartOfTheNameThatTellsModelsApart) {
    EXPECT_THAT(types_of_models({"NVIDIA A100-SXM4-40GB", "Tesla T4", "NVIDIA GeForce RTX 2080 Ti",
                                 "AMD Instinct MI210", "Orin (nvgpu)", ""}),
                testing::ElementsAre("a100", "t4", "rtx_2080_ti", "mi210", "orin", "nvidia"));
    EXPECT_THAT(types_of_models({"NVIDIA A100-PCIE-40GB", "NVIDIA A100-PCIE-80GB"}),
                testing::ElementsAre("a100-pcie-40gb", "a100-pcie-80gb"));
}

TEST(MigFiles, NameTheirGpuAndInstance) {
    const std::vector<int> minors = mig_capability_minors(2, 14, 7);
    EXPECT_THAT(minors, testing::ElementsAre(399, 407));
    for (const int minor : minors) {
        const MigFileOwner owner = owner_of_mig_file(minor).value();
        EXPECT_EQ(owner.gpu_minor, 2);
        EXPECT_EQ(owner.instance_minor, 399);
    }
    EXPECT_FALSE(owner_of_mig_file(2).has_value());
}

TEST(PciAddress, HasOneSpelling) {
    EXPECT_EQ(normal_pci_address("00000000:3B:00.0"), "0000:3b:00.0");
    EXPECT_EQ(normal_pci_address("3b:00.0"), "0000:3b:00.0");
    EXPECT_EQ(normal_pci_address("00010000:01:00.0"), "10000:01:00.0");
    EXPECT_EQ(normal_pci_address("N/A"), "");
}

TEST(CpuNumbering, KnowsTheUsualNumberingsAndNoOthers) {
    const CpuLayout layout{2, 4, 2};
    EXPECT_EQ(cores_near("4-7,12-15", layout), "4-7");
    EXPECT_EQ(cores_near("1,3,5,7,9,11,13,15", layout), "4-7");
    EXPECT_EQ(cores_near("8-15", layout), "4-7");
    EXPECT_EQ(cores_near("0-15", layout), "0-7");
    EXPECT_EQ(cores_near("0-3", layout), "unknown");
    EXPECT_EQ(cores_near("0-31", layout), "unknown");
}

TEST(CpuNumbering, FollowsTheNumaNodes) {
    const CpuLayout layout{2, 2, 2};
    EXPECT_EQ(cores_from_numa_nodes({{0, {0, 2, 4, 6}}, {1, {1, 3, 5, 7}}}, layout),
              (std::vector{0, 2, 1, 3, 0, 2, 1, 3}));
    EXPECT_EQ(cores_from_numa_nodes({{0, {0, 1, 2, 3}}, {1, {4, 5, 6, 7}}}, layout),
              (std::vector{0, 0, 1, 1, 2, 2, 3, 3}));
    EXPECT_EQ(cores_from_numa_nodes({{0, index_range(0, 8)}}, layout), std::nullopt);
}

}  // namespace
}  // namespace gresly
