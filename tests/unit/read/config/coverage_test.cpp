#include "gresly/catalogue/coverage.hpp"

#include "gresly/read/config/key_table.hpp"
#include "gresly/read/options/table.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

TEST(Coverage, EveryKeyHasAClass) {
    ASSERT_GT(all_keys().size(), 300);
    for (const Key& key : all_keys()) {
        EXPECT_TRUE(modelling_of_key(key.scope, key.name)) << key.name;
    }
    EXPECT_FALSE(modelling_of_key(KeyScope::slurm_conf, "NoSuchKey"));
}

TEST(Coverage, EveryOptionHasAClass) {
    ASSERT_GT(all_options().size(), 100);
    for (const OptionSpec& option : all_options()) {
        EXPECT_TRUE(modelling_of_option(option.name)) << option.name;
    }
    EXPECT_FALSE(modelling_of_option("per-task"));
}

TEST(Coverage, AValueThatTurnsASettingOffNeedsNoCheck) {
    EXPECT_NE(unmodelled_setting(KeyScope::slurm_conf, "jobsubmitplugins", "lua"), nullptr);
    EXPECT_EQ(unmodelled_setting(KeyScope::slurm_conf, "JobSubmitPlugins", "(null)"), nullptr);
    EXPECT_NE(unmodelled_setting(KeyScope::slurm_conf, "SelectTypeParameters", "CR_Core,LL_SHARED_GRES"), nullptr);
    EXPECT_EQ(unmodelled_setting(KeyScope::slurm_conf, "SelectTypeParameters", "CR_Core"), nullptr);
}

}  // namespace
}  // namespace gresly
