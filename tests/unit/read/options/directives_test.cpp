#include "read/options/settings.hpp"

#include <gmock/gmock.h>

namespace gresly {
namespace {

class Directives : public testing::Test {
protected:
    Request read_file(std::string text, std::string_view line = "job.sh", const Environment& environment = {}) {
        return read_batch_request(SourceView(sources_, sources_.add("job.sh", std::move(text))), arguments_of(line),
                                  environment);
    }
    Request read(const std::string& lines) { return read_file("#!/bin/bash\n" + lines); }
    [[nodiscard]] Location locate(Span at) const { return sources_.locate(at); }

private:
    SourceSet sources_;
};

TEST_F(Directives, QuotesAreRemovedAndCommentsEndTheLine) {
    const Request request = read("#SBATCH -J \"my job\" --gres='gpu:2' # -N 4\n\n# note\n#SBATCH --output=$HOME/o\n");
    EXPECT_EQ(spelt(request.settings), "--job-name=my job --gres=gpu:2 --output=$HOME/o");
}

TEST_F(Directives, AValueKnowsItsPlace) {
    const Location at = locate(read("#SBATCH -n1\n#SBATCH --gres=gpu:2\n").find(Option::gres)->value.at);
    EXPECT_EQ(at.line, 3);
    EXPECT_EQ(at.column, 16);
}

TEST_F(Directives, TheCommandLineBeatsVariablesWhichBeatDirectives) {
    const Request request = read_file("#!/bin/sh\n#SBATCH -G1 -p a -t 1\n", "-t 3 job.sh",
                                      {{"SBATCH_PARTITION", {"b"}}, {"SBATCH_TIMELIMIT", {"2"}}});
    EXPECT_EQ(spelt(request.settings), "--gpus=1 --partition=b --time=3");
}

TEST_F(Directives, WhatSlurmPassesOverIsNoted) {
    using Why = IgnoredText::Why;
    for (const auto& [lines, why] :
         {std::pair(" #SBATCH --gpus=1\n", Why::indented), std::pair("# SBATCH --gpus=1\n", Why::misspelt),
          std::pair("#SBTACH --gpus=1\n", Why::misspelt),
          std::pair("set -e\n#SBATCH --gpus=1\n", Why::after_first_command),
          std::pair("#SBATCH -n1 \\\n  --gpus=1\n", Why::continuation_line),
          std::pair("#SBATCH --job-name\n#SBATCH --gpus=1\n", Why::taken_as_value)}) {
        const Request request = read(lines);
        EXPECT_FALSE(request.has(Option::gpus)) << lines;
        ASSERT_EQ(request.ignored.size(), 1) << lines;
        EXPECT_EQ(request.ignored[0].why, why) << lines;
        EXPECT_EQ(spelt(request.ignored[0].settings), "--gpus=1") << lines;
    }
}

TEST_F(Directives, WhatIsMeantToBeOffIsNotNoted) {
    for (const char* lines :
         {"##SBATCH --gpus=1\n", "# sbatch --gpus=1 job.sh\n", "cat > next.sh <<END\n#SBATCH --gpus=1\nEND\n"}) {
        const Request request = read(lines);
        EXPECT_THAT(request.settings, testing::IsEmpty()) << lines;
        EXPECT_THAT(request.ignored, testing::IsEmpty()) << lines;
    }
}

TEST_F(Directives, SomeFilesAreRefused) {
    using Kind = OptionFault::Kind;
    for (const auto& [text, kind] :
         {std::pair("\n", Kind::empty_script), std::pair("#SBATCH -n1\n", Kind::no_interpreter),
          std::pair("\xEF\xBB\xBF#!/bin/sh\n", Kind::no_interpreter),
          std::pair("#!/bin/sh\r\ntrue\r\n", Kind::dos_line_breaks),
          std::pair("#!/bin/sh\n#SBATCH -J my job\n", Kind::stray_word),
          std::pair("#!/bin/sh\n#SBATCH -J \"job\n", Kind::unmatched_quote)}) {
        const Request request = read_file(text);
        ASSERT_TRUE(request.fault) << text;
        EXPECT_EQ(request.fault->kind, kind) << text;
    }
}

TEST_F(Directives, HetjobStartsAnotherPart) {
    const Request request = read("#SBATCH -n1\n#SBATCH hetjob\n#SBATCH --gpus=2\n");
    EXPECT_EQ(spelt(request.settings), "--ntasks=1");
    EXPECT_EQ(spelt(request.components.at(0).settings), "--gpus=2");
}

TEST_F(Directives, PbsLinesCountUnlessSwitchedOff) {
    const std::string pbs = "#PBS -l nodes=1:ppn=2:gpus=2,walltime=1:00:00\n";
    EXPECT_EQ(spelt(read(pbs).settings), "--nodes=1 --ntasks-per-node=2 --gres=gpu:2 --time=1:00:00");
    EXPECT_EQ(spelt(read(pbs + "#SBATCH --ignore-pbs\n").settings), "--ignore-pbs");
}

}  // namespace
}  // namespace gresly
