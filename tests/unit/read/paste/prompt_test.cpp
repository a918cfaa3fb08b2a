#include "gresly/read/paste/prompt.hpp"

#include <gtest/gtest.h>

namespace gresly {
namespace {

TEST(Prompt, GivesTheHostAndTheCommand) {
    for (const std::string_view line :
         {"[root@gpu01 ~]# sinfo -R", "(ml) kim@gpu01.example.org:~/a$ sinfo -R", "gpu01# sinfo -R",
          "gpu01:~ # sinfo -R", "kim@gpu01:~> sinfo -R", "[kim at gpu01 work]$ sinfo -R", "kim@gpu01 ~ % sinfo -R"}) {
        const std::optional<Prompt> prompt = read_prompt(line);
        ASSERT_TRUE(prompt) << line;
        EXPECT_EQ(prompt->host, "gpu01") << line;
        EXPECT_EQ(prompt->command, "sinfo -R") << line;
    }
}

TEST(Prompt, TakesAHashOrNothingOnlyBeforeAWellKnownCommand) {
    EXPECT_EQ(read_prompt("# cat /etc/slurm/gres.conf")->style, PromptStyle::hash);
    EXPECT_EQ(read_prompt("scontrol show node a")->style, PromptStyle::none);
    for (const std::string_view line :
         {"# more options", "# slurm.conf", "sinfo says that it is drained", "sbatch: error: Batch script is empty!",
          "  NV#  = Connection", "kim@example.org wrote:"}) {
        EXPECT_FALSE(read_prompt(line)) << line;
    }
}

TEST(Printed, TellsAWholeFileFromAnExcerpt) {
    for (const std::string_view command :
         {"cat /etc/slurm/gres.conf", "sudo less /etc/slurm/gres.conf", "grep -v '^#' /etc/slurm/gres.conf",
          "cat /etc/slurm/gres.conf | grep -v '^#'"}) {
        EXPECT_EQ(printed_by(command).file, "/etc/slurm/gres.conf") << command;
        EXPECT_EQ(printed_by(command).extent, Extent::whole) << command;
    }
    for (const std::string_view command :
         {"tail -n 5 slurm.conf", "grep -E 'Gres|Node' slurm.conf", "cat slurm.conf | grep Gres", "cat slurm.conf|tail",
          "grep -v Partition slurm.conf"}) {
        EXPECT_EQ(printed_by(command).file, "slurm.conf") << command;
        EXPECT_EQ(printed_by(command).extent, Extent::excerpt) << command;
    }
}

TEST(Printed, TellsAJobsViewFromTheNodes) {
    EXPECT_EQ(printed_by("srun --gres=gpu:1 nvidia-smi -L").kind, DocumentKind::output);
    EXPECT_EQ(printed_by("ssh root@g7 nvidia-smi -L").kind, DocumentKind::hardware);
    EXPECT_EQ(printed_by("ssh root@g7 nvidia-smi -L").host, "g7");
    EXPECT_EQ(printed_by("slurmd -C").kind, DocumentKind::hardware);
    EXPECT_EQ(printed_by("slurmd -G").kind, DocumentKind::daemon_log);
    EXPECT_EQ(printed_by("sinfo -V").kind, DocumentKind::output);
}

}  // namespace
}  // namespace gresly
