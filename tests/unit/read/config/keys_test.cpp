#include "gresly/read/config/keys.hpp"

#include "gresly/base/file.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/config/recognise.hpp"

#include <gtest/gtest.h>

#include <map>

namespace gresly {
namespace {

TEST(KeyTable, IsTheRecordedOne) {
    const std::map<std::string_view, KeyScope> scopes{{"slurm.conf", KeyScope::slurm_conf},
                                                      {"slurm.conf NodeName line", KeyScope::node},
                                                      {"slurm.conf NodeSet line", KeyScope::node_set},
                                                      {"slurm.conf PartitionName line", KeyScope::partition},
                                                      {"slurm.conf DownNodes line", KeyScope::down_nodes},
                                                      {"gres.conf", KeyScope::gres_conf},
                                                      {"cgroup.conf", KeyScope::cgroup_conf}};
    const std::string table = read_file("tests/conformance/config-keys.tsv").value();
    const std::vector<std::string_view> rows = split_lines(table);
    for (const std::string_view row : std::span(rows).subspan(1)) {
        const std::vector<std::string_view> cells = split(row, '\t');
        const Key* const key = find_key(scopes.at(cells.at(0)), cells.at(1));
        ASSERT_NE(key, nullptr) << row;
        for (std::size_t index = 0; index < all_series.size(); ++index) {
            EXPECT_EQ(key->known.contains(all_series.at(index)), cells.at(index + 2) != "no") << row;
        }
    }
    EXPECT_EQ(all_keys().size(), rows.size() - 1);
}

TEST(KeyTable, SuggestsOnlyKeysOfThatPlaceAndRelease) {
    EXPECT_EQ(nearest_key(KeyScope::slurm_conf, "GresType", Release()), "GresTypes");
    EXPECT_EQ(nearest_key(KeyScope::node, "ealMemory", Release()), "RealMemory");
    EXPECT_EQ(nearest_key(KeyScope::gres_conf, "ealMemory", Release()), std::nullopt);
    EXPECT_EQ(nearest_key(KeyScope::gres_conf, "MultipleFile", Release(Series::v20_11)), "MultipleFiles");
    EXPECT_EQ(nearest_key(KeyScope::gres_conf, "MultipleFile", Release(Series::v20_02)), std::nullopt);
}

TEST(ConfigKind, GoesByContentAndThenByName) {
    EXPECT_EQ(config_kind_of("NodeName=a CPUs=4 Gres=gpu:1\n", "notes.txt"), DocumentKind::slurm_conf);
    EXPECT_EQ(config_kind_of("NodeName=a Name=gpu CPUs=0-3\n", ""), DocumentKind::gres_conf);
    EXPECT_EQ(config_kind_of("ConstrainDevices=yes\n", ""), DocumentKind::cgroup_conf);
    EXPECT_EQ(config_kind_of("# empty\n", "gres.conf"), DocumentKind::gres_conf);
    EXPECT_EQ(config_kind_of("AutoDetect=nvml\n", "slurm.conf"), DocumentKind::slurm_conf);
    EXPECT_EQ(config_kind_of("NodeName=a Arch=x86_64 CoresPerSocket=4\n", ""), DocumentKind::unrecognised);
    EXPECT_EQ(config_kind_of("AuthType=auth/munge\nSlurmUser=slurm\nDbdHost=db\n", ""), DocumentKind::unrecognised);
}

}  // namespace
}  // namespace gresly
