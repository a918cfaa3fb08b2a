#include "gresly/collect/secrets.hpp"

#include "gresly/base/redaction.hpp"
#include <gtest/gtest.h>

namespace gresly {
namespace {

TEST(Secrets, ValuesAreReplacedWhereverTheyStand) {
    const std::vector<std::pair<std::string_view, std::string_view>> cases{
        {"AccountingStoragePass=a,b#c\nClusterName=x\n", "AccountingStoragePass=REMOVED\nClusterName=x\n"},
        {"jobcomppass = \"two words\" JobCompUser=u", "jobcomppass = REMOVED JobCompUser=u"},
        {"StoragePass=ab\\\ncd User=u\nX=1\n", "StoragePass=REMOVED\\\n User=u\nX=1\n"},
        {"StoragePass=\"a \\\r\nb\"\nX=1\n", "StoragePass=REMOVED\\\n\nX=1\n"},
        {"JobCompParams=sasl.password=a\\\nb,flush=1", "JobCompParams=sasl.password=REMOVED\\\n,flush=1"},
        {"#StoragePass=old", "#StoragePass=REMOVED"},
        {"ProfileInfluxDBPass     = pw\n", "ProfileInfluxDBPass     = REMOVED\n"},
        {"JobCompParams=sasl.password=pw,flush=1", "JobCompParams=sasl.password=REMOVED,flush=1"},
        {"JobCompParams           = sasl.password=pw,flush=1",
         "JobCompParams           = sasl.password=REMOVED,flush=1"},
        {R"(JobCompParams="sasl.password=p"w" X=1)", R"(JobCompParams="sasl.password=REMOVED" X=1)"},
        {R"(run --api-token="a b" API_KEY=c)", "run --api-token=REMOVED API_KEY=REMOVED"},
        {"JobCompLoc=https://me:p@ss@db:9200/x", "JobCompLoc=https://me:REMOVED@db:9200/x"},
        {"export AWS_SECRET_ACCESS_KEY='a b'", "export AWS_SECRET_ACCESS_KEY=REMOVED"},
        {"password: pw\nuser: me", "password: REMOVED\nuser: me"},
        {"train --token abc --epochs 3", "train --token REMOVED --epochs 3"},
        {"curl -H Authorization: Bearer abc.def-1 x", "curl -H Authorization: Bearer REMOVED x"},
        {"mysql -u slurm -pabc db", "mysql -u slurm -pREMOVED db"},
        {"error: SLURM_JWT=eyJhbGci.eyJleHAi.c2ln-_x refused", "error: SLURM_JWT=REMOVED refused"},
    };
    for (const auto& [text, expected] : cases) {
        EXPECT_EQ(without_secrets(text), expected);
    }
}

TEST(Secrets, OtherSettingsStay) {
    const std::string text = "AuthAltParameters=jwt_key=/etc/slurm/jwt.key,max_token_lifespan=60\nStoragePass=\n"
                             "export HF_TOKEN=$(cat token)\ntrain --max-tokens 100\nmkdir -p out\n"
                             "JobCompLoc=http://db:9200/x\nNodeName=compass Gres=gpu:1\n# caf\xE9\n";
    EXPECT_EQ(without_secrets(text), text);
}

TEST(Secrets, FilesAreKnownByName) {
    for (const std::string_view path : {"/etc/munge/munge.key", "slurmdbd.conf", "g1:/etc/slurm/slurmdbd.conf.bak",
                                        "/etc/slurm/slurm.jwks", "jwks.json", "ca.pem"}) {
        EXPECT_TRUE(names_a_secret(path)) << path;
    }
    EXPECT_FALSE(names_a_secret("/etc/keys/slurm.conf"));
}

}  // namespace
}  // namespace gresly
