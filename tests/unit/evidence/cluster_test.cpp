#include "gresly/evidence/cluster.hpp"

#include "gresly/evidence/evidence.hpp"
#include "gresly/evidence/release.hpp"
#include "support/inputs.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

TEST(ClusterEvidence, NodesOfOneRowKeepWhatAnotherListingShowsOfEach) {
    const Inputs inputs = inputs_of({{"a.txt", "PARTITION GRES NODELIST\ngpu gpu:4 g[1-2]\n"},
                                     {"b.txt", "NODELIST MEMORY\ng1 64000\ng2 512000\n"}});
    const Evidence gathered = gather_evidence(inputs);
    const ClusterEvidence& cluster = *gathered.cluster;
    ASSERT_EQ(cluster.nodes.size(), 2U);
    EXPECT_EQ(cluster.nodes[0].setup.definition->real_memory->value, 64000);
    EXPECT_EQ(cluster.nodes[1].setup.definition->real_memory->value, 512000);
}

TEST(ClusterEvidence, TheReleaseIsThatOfTheLatestStartAmongRotatedLogs) {
    const std::string old_start = "[2023-01-01T00:00:00.000] slurmd version 22.05.8 started\n";
    const auto release_with = [&](const std::string& later_log) {
        const Inputs inputs = inputs_of({{"slurmd.log-20230102", old_start}, {"slurmd.log-20250102", later_log}});
        return std::string(gather_release(inputs).value().value.name());
    };
    EXPECT_EQ(release_with("[2025-01-01T00:00:00.000] slurmd version 24.11.5 started\n"), "24.11");
    EXPECT_EQ(release_with("[2025-01-01T00:00:00.000] fatal: gres.conf duplicate records for gpu\n"), "22.05");
}

}  // namespace
}  // namespace gresly
