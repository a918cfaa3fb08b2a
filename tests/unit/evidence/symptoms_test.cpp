#include "gresly/evidence/evidence.hpp"
#include "gresly/evidence/symptoms.hpp"

#include "support/inputs.hpp"

#include <gmock/gmock.h>

namespace gresly {
namespace {

std::vector<Symptom> symptoms_of(const Inputs& inputs) {
    return gather_evidence(inputs).symptoms;
}

TEST(Symptoms, ComeFromReasonsOnceARow) {
    const auto symptoms =
        symptoms_of(inputs_of({{"sinfo.txt", "REASON               USER      TIMESTAMP           NODELIST\n"
                                             "gres/gpu count repor slurm     2024-01-01T00:00:00 g[1-2]\n"
                                             "Not responding       slurm     2024-01-01T00:00:00 c7\n"}}));
    ASSERT_EQ(symptoms.size(), 2U);
    EXPECT_EQ(symptoms[1].kind, SymptomKind::node_out);
    EXPECT_EQ(symptoms[0].kind, SymptomKind::gres_count_low);
    EXPECT_THAT(symptoms[0].nodes, testing::ElementsAre("g1", "g2"));
}

TEST(Symptoms, ComeFromPendingJobsOnceAReason) {
    const auto symptoms =
        symptoms_of(inputs_of({{"squeue.txt", "JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n"
                                              "1 gpu a kim PD 0:00 1 (PartitionTimeLimit)\n"
                                              "2 gpu a kim PD 0:00 1 (PartitionTimeLimit)\n"
                                              "3 gpu a kim PD 0:00 1 (Priority)\n"}}));
    ASSERT_EQ(symptoms.size(), 1U);
    EXPECT_EQ(symptoms[0].kind, SymptomKind::over_partition_limit);
    EXPECT_EQ(symptoms[0].occurrences, 2);
}

TEST(Symptoms, LeaveOutARotatedLogThatALaterStartSupersedes) {
    const std::string failed = "[2024-01-01T00:00:00.000] fatal: gres.conf duplicate records for gpu\n";
    const std::string started = "[2024-01-02T00:00:00.000] slurmd version 23.11.1 started\n";
    const auto symptoms = symptoms_of(
        inputs_of({{"hosts/a/slurmd.log.1", failed}, {"hosts/a/slurmd.log", started}, {"hosts/b/slurmd.log", failed}}));
    ASSERT_EQ(symptoms.size(), 1U);
    EXPECT_EQ(symptoms[0].host, "b");
}

TEST(Symptoms, CountARetoldMessageOnce) {
    const Inputs inputs =
        inputs_of({{"-", "I get invalid device ordinal:\n\nRuntimeError: CUDA error: invalid device ordinal\n"}});
    const auto symptoms = symptoms_of(inputs);
    ASSERT_EQ(symptoms.size(), 1U);
    EXPECT_EQ(inputs.sources->locate(symptoms[0].at).line, 3);
}

}  // namespace
}  // namespace gresly
