// Whole registrations are tested from their text, in simulate/nodes/.
#include "gresly/engine/node/gpu_names.hpp"
#include "gresly/engine/node/gres_text.hpp"
#include "gresly/engine/node/line_values.hpp"

#include <gmock/gmock.h>

namespace gresly::node_boot {
namespace {

using testing::ElementsAre;

std::vector<std::string> types_given(const std::vector<Gpu>& gpus, const std::vector<WantedType>& wanted) {
    std::vector<NodeDevice> detected;
    for (const Gpu& gpu : gpus) {
        const auto index = static_cast<int>(detected.size());
        detected.push_back(
            {.type = detected_type(gpu.name), .files = {"/dev/nvidia" + std::to_string(index)}, .gpu = index});
    }
    return assign_types(detected, {.gpus = Fact<std::vector<Gpu>>::known(gpus, {})}, wanted);
}

TEST(LineValues, CoresAreReadAsLooselyAsSlurmdReadsThem) {
    EXPECT_THAT(read_cores("4-5,0,5").cores, ElementsAre(0, 4, 5));
    EXPECT_THAT(read_cores("0-6:3").cores, ElementsAre(0, 3, 6));
    EXPECT_TRUE(read_cores("[0-3]").well_formed);
    EXPECT_THAT(read_cores("all").cores, ElementsAre(0));
    for (const std::string_view text : {"all", "3-0", "0,1,", ""}) {
        EXPECT_FALSE(read_cores(text).well_formed) << text;
    }
}

TEST(LineValues, LinksNeedExactlyOneOwnPlace) {
    EXPECT_THAT(read_links("0,-1,4").value(), ElementsAre(0, -1, 4));
    for (const std::string_view text : {"0,0", "-1,-1", "-1,x", "-1,-2"}) {
        EXPECT_FALSE(read_links(text)) << text;
    }
}

TEST(LineValues, FlagsIgnoreCaseAndKeepWhatIsUnknown) {
    const LineFlags flags = read_flags("AMD_GPU_ENV,countonly,explicit,nvidia_env");
    EXPECT_EQ(flags.variables, DeviceVariables{.rocr = true});
    EXPECT_TRUE(flags.count_only);
    EXPECT_THAT(flags.unknown, ElementsAre("nvidia_env"));
}

TEST(GresText, AddsUpTypesAndShortensCounts) {
    std::string text;
    append_gres(text, "gpu", std::vector<GresItem>{{"t4", 1, {0}}, {"l4", 2, {}}, {"t4", 1, {1}}}, false);
    append_gres(text, "bw", std::vector<GresItem>{{"", 2048, {}}}, true);
    EXPECT_EQ(text, "gpu:t4:2(S:0-1),gpu:l4:2,bw:no_consume:2K");
}

TEST(GpuNames, ATypeMatchesAnyNameThatHoldsItAndTheLongerTypeChoosesFirst) {
    const Gpu a10{.name = "NVIDIA A10"};
    const Gpu a100{.name = "NVIDIA A100-PCIE-40GB"};
    EXPECT_THAT(types_given({a100}, {{"A10", 1}}), ElementsAre("A10"));
    EXPECT_THAT(types_given({a10, a100}, {{"a10", 1}, {"a100", 1}}), ElementsAre("a10", "a100"));
    EXPECT_THAT(types_given({a10, a10}, {{"a10", 1}, {"a100", 1}}), ElementsAre("a10", ""));
}

TEST(GpuNames, ANameThatWasCutShortTakesATypeThatItMayHold) {
    EXPECT_THAT(types_given({{.name = "NVIDIA GeForce", .name_is_cut = true}}, {{"3090", 1}}), ElementsAre("3090"));
    EXPECT_THAT(types_given({{.name = "NVIDIA A100-SXM", .name_is_cut = true}}, {{"v100", 1}}), ElementsAre(""));
}

}  // namespace
}  // namespace gresly::node_boot
