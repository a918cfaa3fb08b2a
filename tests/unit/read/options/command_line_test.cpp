#include "read/options/settings.hpp"

#include <gmock/gmock.h>

namespace gresly {
namespace {

Request sbatch(std::string_view line, const Environment& environment = {}) {
    return read_request(SlurmCommand::sbatch, arguments_of(line), environment);
}

Request srun(std::string_view line, const Environment& environment = {}) {
    return read_request(SlurmCommand::srun, arguments_of(line), environment);
}

TEST(CommandLine, ValuesMayBeAttachedOrFollow) {
    EXPECT_EQ(spelt(sbatch("-N2 -n 4 --gres=gpu:2 --mem 4G -HJname job.sh").settings),
              "--nodes=2 --ntasks=4 --gres=gpu:2 --mem=4G --hold --job-name=name");
}

TEST(CommandLine, AnOptionalValueMustBeAttached) {
    const Request request = srun("--exclusive user");
    EXPECT_EQ(spelt(request.settings), "--exclusive");
    EXPECT_EQ(request.operands.at(0).text, "user");
    EXPECT_EQ(spelt(srun("--exclusive=user true").settings), "--exclusive=user");
}

TEST(CommandLine, AbbreviationsAndOldSpellingsGetTheFullName) {
    EXPECT_EQ(spelt(sbatch("--part=gpu --gpus-per-n=2 --tasks-per-node=4 job.sh").settings),
              "--partition=gpu --gpus-per-node=2 --ntasks-per-node=4");
    EXPECT_EQ(spelt(sbatch("--gpus=1 job.sh").settings), "--gpus=1");
}

TEST(CommandLine, AnAmbiguousAbbreviationListsItsMeanings) {
    const Request request = sbatch("--gpus-per=1 job.sh");
    ASSERT_TRUE(request.fault);
    EXPECT_EQ(request.fault->kind, OptionFault::Kind::ambiguous_option);
    EXPECT_THAT(request.fault->candidates, testing::ElementsAre("gpus-per-node", "gpus-per-socket", "gpus-per-task"));
}

TEST(CommandLine, FaultsStopTheReading) {
    using Kind = OptionFault::Kind;
    for (const auto& [line, kind] :
         {std::pair("--gpus_per_node=1", Kind::unrecognised_option), std::pair("-y", Kind::invalid_letter),
          std::pair("--gres", Kind::missing_value), std::pair("--hold=yes", Kind::unexpected_value),
          std::pair("–gres=gpu:1 job.sh", Kind::option_taken_as_script)}) {
        const Request request = sbatch(line);
        ASSERT_TRUE(request.fault) << line;
        EXPECT_EQ(request.fault->kind, kind) << line;
    }
    EXPECT_THAT(sbatch("--gpus_per_node=1").fault->candidates, testing::ElementsAre("gpus-per-node"));
}

TEST(CommandLine, EachCommandHasItsOwnOptions) {
    EXPECT_FALSE(srun("--exact true").fault);
    EXPECT_TRUE(sbatch("--exact job.sh").fault);
    EXPECT_EQ(spelt(srun("-W 5 true").settings), "--wait=5");
    EXPECT_EQ(spelt(sbatch("-W 5").settings), "--wait");
}

TEST(CommandLine, OptionsOfPluginsAreKept) {
    const Request request = srun("--container-image ubuntu --site-scratch=fast python");
    ASSERT_FALSE(request.fault);
    EXPECT_EQ(request.find("container-image")->option, Option::plugin);
    EXPECT_EQ(request.find("site-scratch")->option, Option::foreign);
    EXPECT_EQ(request.operands.at(0).text, "python");
}

TEST(CommandLine, ARepeatedOptionReplacesTheEarlierWhole) {
    const Request request = sbatch("--gres=gpu:1 --gres=scratch:10G job.sh");
    EXPECT_EQ(spelt(request.settings), "--gres=scratch:10G");
    EXPECT_EQ(request.replaced.at(0).lost.spelling(), "--gres=gpu:1");
}

TEST(CommandLine, OptionsAfterTheScriptAreItsArguments) {
    const Request request = sbatch("job.sh --gres=gpu:1");
    EXPECT_THAT(request.settings, testing::IsEmpty());
    EXPECT_EQ(request.ignored.at(0).why, IgnoredText::Why::after_script_name);
    EXPECT_THAT(srun("python --gres=gpu:1").ignored, testing::IsEmpty());
}

TEST(CommandLine, AColonStartsAnotherPartOfAHeterogeneousJob) {
    const Request request = srun("-n1 server : -n4 --gpus=4 worker");
    EXPECT_EQ(spelt(request.settings), "--ntasks=1");
    EXPECT_EQ(spelt(request.components.at(0).settings), "--ntasks=4 --gpus=4");
    EXPECT_EQ(request.components.at(0).operands.at(0).text, "worker");
}

TEST(CommandLine, AComputedWordMayHoldOptions) {
    const std::vector<Argument> words{{"-n2"}, {.known = false}, {"python"}};
    EXPECT_TRUE(read_request(SlurmCommand::srun, words).unknown_options);
    EXPECT_FALSE(srun("-n2 python").unknown_options);
}

TEST(OptionVariables, EachCommandReadsItsOwn) {
    const Environment environment{{"SBATCH_GPUS", {"2"}}, {"SALLOC_GPUS", {"3"}}, {"SLURM_GPUS", {"4"}}};
    EXPECT_EQ(spelt(sbatch("job.sh", environment).settings), "--gpus=2");
    EXPECT_EQ(spelt(read_request(SlurmCommand::salloc, {}, environment).settings), "--gpus=3");
    EXPECT_EQ(srun("true", environment).find(Option::gpus)->variable, "SLURM_GPUS");
}

TEST(OptionVariables, AFlagIsOffForZeroAndNo) {
    EXPECT_EQ(spelt(sbatch("job.sh", {{"SBATCH_OVERCOMMIT", {"1"}}, {"SBATCH_WAIT", {"no"}}}).settings),
              "--overcommit");
}

}  // namespace
}  // namespace gresly
