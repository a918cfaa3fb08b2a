#include "gresly/collect/this_host.hpp"

#include "gresly/base/process.hpp"
#include "gresly/base/text.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace gresly {
namespace {

using testing::ElementsAre;

class UsualPlaces : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_NE(mkdtemp(root_.data()), nullptr);
        setenv("PATH", root_.c_str(), 1);
        unsetenv("SLURM_CONF");
    }
    void TearDown() override {
        setenv("PATH", path_.c_str(), 1);
        std::filesystem::remove_all(root_);
    }

    void put(const std::string& path, std::string_view text = "SlurmctldHost=ctl\n") const {
        std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
        std::ofstream(root_ + path) << text;
    }

    /// The files that exist.
    std::vector<std::string> files_read() {
        Inputs inputs;
        host = add_this_host(inputs, {.root = root_});
        std::vector<std::string> paths;
        for (const Document& document : inputs.documents) {
            if (document.extent != Extent::absent) {
                paths.emplace_back(without_prefix((*inputs.sources)[document.source].path, root_));
            }
        }
        return paths;
    }

    ThisHost host;

private:
    std::string root_ = testing::TempDir() + "gresly-host-XXXXXX";
    std::string path_ = environment_variable("PATH");
};

TEST_F(UsualPlaces, AreTriedInSlurmsOrder) {
    EXPECT_THAT(files_read(), ElementsAre());
    put("/run/slurm/conf/slurm.conf");
    EXPECT_THAT(files_read(), ElementsAre("/run/slurm/conf/slurm.conf"));
    EXPECT_TRUE(host.reads_cache);
    put("/etc/slurm-llnl/slurm.conf");
    EXPECT_THAT(files_read(), ElementsAre("/etc/slurm-llnl/slurm.conf"));
    put("/etc/slurm/slurm.conf");
    put("/etc/slurm/gres.conf", "");
    EXPECT_THAT(files_read(), ElementsAre("/etc/slurm/slurm.conf", "/etc/slurm/gres.conf"));
    EXPECT_FALSE(host.reads_cache);
}

TEST_F(UsualPlaces, AConfiglessNodesGresConfIsTheFetchedOne) {
    put("/etc/slurm/slurm.conf");
    put("/etc/slurm/gres.conf", "");
    put("/run/slurm/conf/gres.conf", "");
    EXPECT_THAT(files_read(), ElementsAre("/etc/slurm/slurm.conf", "/run/slurm/conf/gres.conf"));
}

TEST_F(UsualPlaces, IncludesAreFollowed) {
    put("/etc/slurm/slurm.conf", "ClusterName=owl\nSlurmctldHost=ctl\nInclude %c/nodes.conf\n");
    put("/etc/slurm/owl/nodes.conf", "NodeName=localhost\n");
    EXPECT_THAT(files_read(), ElementsAre("/etc/slurm/slurm.conf", "/etc/slurm/owl/nodes.conf"));
    EXPECT_EQ(host.name, "localhost");
}

}  // namespace
}  // namespace gresly
