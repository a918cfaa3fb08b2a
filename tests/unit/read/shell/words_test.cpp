#include "gresly/read/shell/words.hpp"

#include <gmock/gmock.h>

namespace gresly {
namespace {

using testing::ElementsAre;

std::vector<std::string> values_of(const std::vector<Located<std::string>>& words) {
    std::vector<std::string> result;
    result.reserve(words.size());
    for (const Located<std::string>& word : words) {
        result.push_back(word.value);
    }
    return result;
}

TEST(SplitCommands, GivesEachCommandWithItsAssignmentsAndSpans) {
    SourceSet sources;
    const SourceView view(sources, sources.add("-", "$ cd x && A='1 2' sbatch --wrap \"a b\" -n $N 2>&1 | tee log"));
    const std::vector<CommandLine> commands = split_commands(view, view.text.substr(2));
    ASSERT_EQ(commands.size(), 3);
    EXPECT_THAT(values_of(commands[1].assignments), ElementsAre("A=1 2"));
    EXPECT_THAT(values_of(commands[1].words), ElementsAre("sbatch", "--wrap", "a b", "-n", "$N"));
    EXPECT_EQ(sources.text(commands[1].words[2].at), "\"a b\"");
    EXPECT_FALSE(commands[0].has_expansion);
    EXPECT_TRUE(commands[1].has_expansion);
}

TEST(SplitCommands, LooksIntoAnAssignedSubstitution) {
    SourceSet sources;
    const SourceView view(sources, sources.add("-", "id=$(sbatch job.sh); export B=2"));
    const std::vector<CommandLine> commands = split_commands(view, view.text);
    ASSERT_EQ(commands.size(), 3);
    EXPECT_THAT(values_of(commands[0].words), ElementsAre("sbatch", "job.sh"));
    EXPECT_THAT(values_of(commands[2].words), ElementsAre("export", "B=2"));
}

}  // namespace
}  // namespace gresly
