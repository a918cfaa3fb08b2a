#include "gresly/queue/show/values.hpp"
#include "gresly/queue/site/gres_text.hpp"
#include "gresly/queue/site/site.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

Detection detection_with(std::vector<Gpu> gpus) {
    return {
        .host = "box",
        .machine = {.layout = Fact<CpuLayout>::known({2, 1, 2}, {}),
                    .memory_mb = Fact<std::int64_t>::known(8000, {}),
                    .gpus = Fact<std::vector<Gpu>>::known(std::move(gpus), {})},
        .cpus_of_core = {{0, 2}, {1, 3}},
    };
}

Gpu l4_card(std::string uuid, int core = 0) {
    return {.name = "NVIDIA L4", .uuid = std::move(uuid), .cores = Indexes{core}};
}

std::vector<std::string> unique_ids(const LocalMachine& machine) {
    std::vector<std::string> ids;
    ids.reserve(machine.devices.size());
    for (const Device& device : machine.devices) {
        ids.push_back(device.unique_id);
    }
    return ids;
}

TEST(LocalMachine, SlurmsCpusAreTheSystemsInAnotherOrder) {
    const Site site = Site::of_machine(local_machine(detection_with({})));
    EXPECT_EQ(site.system_cpus({0, 1}), (Indexes{0, 2}));
    EXPECT_EQ(site.system_cpus({2, 3}), (Indexes{1, 3}));
}

TEST(LocalMachine, ALostGpuIsLeftOutAndTheOthersGoByUuid) {
    std::vector<Gpu> gpus{l4_card("GPU-a"), l4_card("GPU-b"), l4_card("GPU-c")};
    EXPECT_EQ(unique_ids(local_machine(detection_with(gpus))), (std::vector<std::string>{"", "", ""}));
    gpus[1].lost = true;
    EXPECT_EQ(unique_ids(local_machine(detection_with(gpus))), (std::vector<std::string>{"GPU-a", "GPU-c"}));
}

TEST(LocalMachine, ADisplayAdapterIsNotScheduled) {
    const LocalMachine machine =
        local_machine(detection_with({{.vendor = Vendor::intel, .name = "UHD 770"}, l4_card("GPU-a", 1)}));
    EXPECT_EQ(registered_gres(cluster_of(machine).kinds.front()), "gpu:l4:1(S:1)");
}

TEST(LocalMachine, SurvivesTheDatabase) {
    std::vector<Gpu> gpus{l4_card("GPU-a"), l4_card("GPU-b", 1)};
    gpus[0].nvlinks = {0, 2};
    const LocalMachine machine = local_machine(detection_with(gpus));
    EXPECT_EQ(machine.devices[0].links, (std::vector{-1, 2}));
    EXPECT_EQ(unpack_machine(pack_machine(machine)), machine);
    EXPECT_FALSE(unpack_machine({"box", "0 1 1", "1", "", "nvidia"}));
}

TEST(Site, DropsGrantsOfWhatIsGone) {
    const Site site = Site::of_machine(local_machine(detection_with({l4_card("GPU-a")})));
    const NodeGrant kept{.cpus = {3}, .gpus = {0}};
    EXPECT_EQ(site.numbered({{"box", kept}, {"other", kept}, {"box", {.gpus = {1}}}, {"box", {.cpus = {4}}}}),
              std::vector{kept});
}

TEST(GresText, CountsSharesAndOtherResources) {
    const NodeKind kind{.gpus = Fact<std::vector<Device>>::known({{.shards = 4}, {.shards = 4}}, {}),
                        .other_gres = {{"disk", "ssd", 9}}};
    EXPECT_EQ(declared_gres(kind), "gpu:2,shard:8,disk:ssd:9");
    EXPECT_EQ(used_gres(kind, {.gpus = {1}, .shares = {{"shard", 0, 3}}, .other_gres = {{"disk", "ssd", 2}}}),
              "gpu:1(IDX:1),shard:3,disk:ssd:2");
}

TEST(ReportedValues, AreAsSlurmPrintsThem) {
    EXPECT_EQ(format_short_duration(65), "1:05");
    EXPECT_EQ(format_short_duration(3605), "1:00:05");
    EXPECT_EQ(format_short_duration(93'598), "1-01:59:58");
    EXPECT_EQ(format_memory(1500), "1500M");
    EXPECT_EQ(format_memory(2048), "2G");
    EXPECT_EQ(format_memory(2048, 'M'), "2048M");
    EXPECT_EQ(format_memory(1500, 'G'), "1.46G");
}

}  // namespace
}  // namespace gresly
