#include "gresly/evidence/hardware.hpp"

#include "gresly/evidence/summary.hpp"
#include "support/gpus.hpp"
#include "support/inputs.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace gresly {
namespace {

using testing::ElementsAre;

constexpr const char* one_t4 = "GPU 0: Tesla T4 (UUID: GPU-a)\n";
constexpr const char* two_t4 = "GPU 0: Tesla T4 (UUID: GPU-a)\nGPU 1: Tesla T4 (UUID: GPU-b)\n";

std::string on_the_bus(std::initializer_list<const char*> revisions) {
    std::string text;
    int bus = 1;
    for (const char* revision : revisions) {
        text +=
            fmt::format("0{}:00.0 3D controller: NVIDIA Corporation TU104GL [Tesla T4] (rev {})\n", bus++, revision);
    }
    return text;
}

Machine unnamed_machine(const Files& files) {
    return gather_hardware(inputs_of(files)).unnamed.value_or(Machine());
}

/// The nodes that end up with a list of GPUs.
std::vector<std::string> nodes_given(const Files& files, const std::vector<ExpectedNode>& nodes) {
    HardwareEvidence hardware = gather_hardware(inputs_of(files));
    attribute_hardware(hardware, nodes);
    std::vector<std::string> names;
    for (const ExpectedNode& node : nodes) {
        if (const Machine* machine = hardware.find(std::string(node.name));
            machine != nullptr && machine->gpus.is_known()) {
            names.emplace_back(node.name);
        }
    }
    return names;
}

TEST(HardwareMerge, ListingsFillEachOthersGapsAndCpusBecomeCores) {
    const Machine machine = unnamed_machine({
        {"list.txt", two_t4},
        {"query.txt", "Minor Number : 1\nMinor Number : 0\n"},
        {"topo.txt", "\tGPU0\tGPU1\tCPU Affinity\tNUMA Affinity\nGPU0\t X \tSYS\t0,2\t0\nGPU1\tSYS\t X \t1,3\t1\n"},
        {"lscpu.txt", "Thread(s) per core: 2\nCore(s) per socket: 2\nSocket(s): 2\nNUMA node0 CPU(s): 0,2,4,6\nNUMA "
                      "node1 CPU(s): 1,3,5,7\n"},
    });
    EXPECT_THAT(gpu_lines(machine.gpus.or_empty()), ElementsAre("Tesla T4 /dev/nvidia1 GPU-a cores=0-1 numa=0",
                                                                "Tesla T4 /dev/nvidia0 GPU-b cores=2-3 numa=1"));
}

TEST(HardwareMerge, TheLongerListWins) {
    EXPECT_EQ(unnamed_machine({{"a.txt", one_t4}, {"b.txt", two_t4}}).gpus.or_empty().size(), 2U);
}

TEST(HardwareMerge, AJobsListingIsNotTheMachine) {
    const Machine machine = unnamed_machine({{"slurm-1.out", one_t4}});
    EXPECT_TRUE(machine.gpus.is_unknown());
    EXPECT_EQ(machine.gpus_seen_in_job.or_empty().size(), 1U);
}

TEST(HardwareMerge, ACardThatTheDriverDoesNotListIsLostUnlessMostAreHidden) {
    EXPECT_THAT(
        gpu_lines(unnamed_machine({{"a.txt", two_t4}, {"b.txt", on_the_bus({"a1", "ff", "a1"})}}).gpus.or_empty()),
        ElementsAre("Tesla T4 0000:01:00.0 GPU-a", "nvidia 0000:02:00.0 lost", "Tesla T4 0000:03:00.0 GPU-b"));
    EXPECT_TRUE(
        unnamed_machine({{"a.txt", two_t4}, {"b.txt", on_the_bus({"a1", "a1", "a1"})}}).gpus.or_empty().back().lost);
    EXPECT_THAT(
        gpu_lines(unnamed_machine({{"a.txt", one_t4}, {"b.txt", on_the_bus({"a1", "a1", "a1"})}}).gpus.or_empty()),
        ElementsAre("Tesla T4 GPU-a", "nvidia 0000:02:00.0", "nvidia 0000:03:00.0"));
}

TEST(HardwareMerge, DeviceFilesShowWhichAreMissingAndWhichNumbersAreUsed) {
    EXPECT_THAT(
        gpu_lines(unnamed_machine({{"a.txt", two_t4}, {"b.txt", "/dev/nvidia0 /dev/nvidiactl\n"}}).gpus.or_empty()),
        ElementsAre("Tesla T4 GPU-a", "Tesla T4 GPU-b no-file"));
    EXPECT_THAT(gpu_lines(unnamed_machine({{"b.txt", "/dev/nvidia2 /dev/nvidia3 /dev/nvidiactl\n"}}).gpus.or_empty()),
                ElementsAre("nvidia /dev/nvidia2", "nvidia /dev/nvidia3"));
}

TEST(HardwareMerge, HostsOfOneEntryShareAMachineThatListingsDoNotChange) {
    const Inputs inputs =
        inputs_of({{"hardware.json", R"({"nodes": {"n[1-2]": {"gpus": [{}]}}})"}, {"hosts/n2/a.txt", two_t4}});
    const HardwareEvidence hardware = gather_hardware(inputs);
    EXPECT_EQ(hardware.find("n1"), hardware.find("n2"));
    EXPECT_EQ(hardware.find("n2")->gpus.or_empty().size(), 1U);
    EXPECT_EQ(summarise(inputs, inputs.documents[0]).value(), "2 hosts with 2 GPUs");
    EXPECT_EQ(summarise(inputs, inputs.documents[1]).value(), "2 GPUs: 2 x Tesla T4");
}

TEST(HardwareAttribution, AnUnnamedListingGoesToTheOnlyKindOfGpuNode) {
    EXPECT_THAT(nodes_given({{"a.txt", two_t4}}, {{"cpu"}, {"g1", 4}, {"g2", 4}}), ElementsAre("g1", "g2"));
    EXPECT_THAT(nodes_given({{"a.txt", two_t4}}, {{"only"}}), ElementsAre("only"));
    EXPECT_THAT(nodes_given({{"a.txt", two_t4}}, {{"cpu1"}, {"cpu2"}}), ElementsAre());
}

TEST(HardwareAttribution, AmongKindsItGoesToTheOneInTroubleOrTheOneThatFits) {
    const ExpectedNode t4{.name = "t", .gpus = 4, .gres = "gpu:t4:4"};
    const ExpectedNode a100{.name = "a", .gpus = 2, .gres = "gpu:a100:2"};
    const ExpectedNode drained{.name = "d", .gpus = 8, .in_trouble = true, .gres = "gpu:8"};
    EXPECT_THAT(nodes_given({{"a.txt", two_t4}}, {t4, a100, drained}), ElementsAre("d"));
    EXPECT_THAT(nodes_given({{"a.txt", two_t4}}, {t4, a100}), ElementsAre("t"));
    EXPECT_THAT(nodes_given({{"a.txt", two_t4}}, {{"x", 4}, {"y", 2}}), ElementsAre("y"));
    EXPECT_THAT(nodes_given({{"a.txt", two_t4}}, {{"x", 4}, {"y", 8}}), ElementsAre());
}

TEST(HardwareAttribution, ANodeThatIsUpHasNotLostGpusToAShortListing) {
    const ExpectedNode up{.name = "g1", .gpus = 4, .is_up = true};
    EXPECT_THAT(nodes_given({{"a.txt", one_t4}}, {up}), ElementsAre());
    EXPECT_THAT(nodes_given({{"hosts/g1/a.txt", one_t4}}, {up}), ElementsAre());
}

TEST(HardwareAttribution, AFullHostNameMatchesItsNode) {
    EXPECT_THAT(nodes_given({{"hosts/g1.example.org/a.txt", one_t4}}, {{"g1", 1}, {"g2", 1}}), ElementsAre("g1"));
}

}  // namespace
}  // namespace gresly
