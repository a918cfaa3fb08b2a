#include "gresly/read/paste/split.hpp"

#include "gresly/base/text.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace gresly {
namespace {

using testing::ElementsAre;

/// "kind[ name][ @host][ excerpt|absent][ apart]: text" for each part but the prose; "not a paste" if it is none.
std::vector<std::string> parts_in(std::string text, std::string name = "") {
    SourceSet sources;
    const auto parts = split_paste(sources, {.source = sources.add("-", std::move(text)), .name = std::move(name)});
    if (!parts) {
        return {"not a paste"};
    }
    std::vector<std::string> lines;
    for (const Document& part : *parts) {
        const std::array extents{"", " excerpt", " absent"};
        if (part.kind != DocumentKind::prose) {
            lines.push_back(fmt::format("{}{}{}{}{}: {}", name_of(part.kind), part.name.empty() ? "" : " " + part.name,
                                        part.host.empty() ? "" : " @" + part.host,
                                        extents.at(static_cast<std::size_t>(part.extent)),
                                        part.scene == 0 ? "" : " apart", trim(sources.content(part.source))));
        }
    }
    return lines;
}

TEST(Split, LeavesOneFileOrOutputAlone) {
    for (const char* text : {"# slurm.conf\n# srun -G1 hostname\nGresTypes=gpu\n\nNodeName=a CPUs=4\n",
                             "#!/bin/sh\n#SBATCH -G 1\n\n# sinfo -R\nsrun a.out\n",
                             "Loading the data for this run\nRuntimeError: No CUDA GPUs are available\n",
                             "NodeName=a CPUs=4\nFound gpu:t4:1 with Autodetect=nvml\nUpTime=0-01:00:00\n", ""}) {
        EXPECT_THAT(parts_in(text), ElementsAre("not a paste")) << text;
    }
    EXPECT_THAT(parts_in("Hi, I am a note in a file\nGresTypes=gpu\n", "slurm.conf"), ElementsAre("not a paste"));
}

TEST(Split, PartsATranscriptAtItsPrompts) {
    EXPECT_THAT(parts_in("[root@g1 ~]# tail -1 /etc/slurm/slurm.conf\nNodeName=g1 Gres=gpu:1\n"
                         "[root@g1 ~]# cat /etc/slurm/gres.conf\ncat: /etc/slurm/gres.conf: No such file or directory\n"
                         "$ python a.py\nCommand:\nsbatch /tmp/a.sh\n"),
                ElementsAre("command @g1: tail -1 /etc/slurm/slurm.conf",
                            "slurm.conf slurm.conf @g1 excerpt: NodeName=g1 Gres=gpu:1",
                            "command @g1: cat /etc/slurm/gres.conf",
                            "gres.conf gres.conf @g1 absent: cat: /etc/slurm/gres.conf: No such file or directory",
                            "command: python a.py", "output: Command:\nsbatch /tmp/a.sh"));
}

TEST(Split, LeadsBackToTheUsersLineAndColumn) {
    SourceSet sources;
    const auto parts =
        split_paste(sources, {.source = sources.add("mail", "Hi,\r\n> > $ srun \u2013gres=gpu:9 a\r\n> > no\r\n")});
    const SourceView command(sources, parts->at(0).source);
    EXPECT_EQ(command.text, "srun --gres=gpu:9 a\n");
    const Location nine = sources.locate(command.span_of(command.text.substr(16, 1)));
    EXPECT_EQ(nine.line, 2);
    EXPECT_EQ(nine.column, 22);
    EXPECT_EQ(sources.text(parts->at(1).command), "srun --gres=gpu:9 a");
}

TEST(Split, PartsFilesByContentAlone) {
    EXPECT_THAT(parts_in("GresTypes=gpu\nNodeName=a Gres=gpu:1\nName=gpu File=/dev/nvidia0\nConstrainDevices=yes\n"
                         "[2024-01-01T00:00:00.000] slurmd version 23.11.1 started\n"),
                ElementsAre("slurm.conf excerpt: GresTypes=gpu\nNodeName=a Gres=gpu:1",
                            "gres.conf excerpt: Name=gpu File=/dev/nvidia0",
                            "cgroup.conf excerpt: ConstrainDevices=yes",
                            "daemon-log: [2024-01-01T00:00:00.000] slurmd version 23.11.1 started"));
}

TEST(Split, TakesAFileForWholeOnlyUnderItsNameAndWithNothingLeftOut) {
    EXPECT_THAT(parts_in("Here is my gres.conf:\n\nAutoDetect=nvml\n"),
                ElementsAre("gres.conf gres.conf: AutoDetect=nvml"));
    EXPECT_THAT(parts_in("The relevant part of gres.conf:\n\nAutoDetect=nvml\n"),
                ElementsAre("gres.conf gres.conf excerpt: AutoDetect=nvml"));
    EXPECT_THAT(parts_in("**gres.conf**\n```\nAutoDetect=nvml\n[...]\n```\n"),
                ElementsAre("gres.conf gres.conf excerpt: AutoDetect=nvml"));
}

TEST(Split, KeepsAMisplacedSettingInTheFileThatShowsIt) {
    EXPECT_THAT(
        parts_in("==> slurm.conf <==\nGresTypes=gpu\nAutoDetect=nvml\n==> cgroup.conf <==\nConstrainDevices=yes\n"),
        ElementsAre("slurm.conf slurm.conf excerpt: GresTypes=gpu\nAutoDetect=nvml",
                    "cgroup.conf cgroup.conf: ConstrainDevices=yes"));
}

TEST(Split, JoinsWhatAMailerWrapped) {
    EXPECT_THAT(
        parts_in("> NodeName=a CPUs=48 Boards=1 SocketsPerBoard=2 CoresPerSocket=12\n> ThreadsPerCore=2 Gres=gpu:4\n>\n"
                 "> [2024-01-01T00:00:00.000] error: Setting node a state to INVAL with\n> reason:Low RealMemory\n"),
        ElementsAre(
            "slurm.conf excerpt: NodeName=a CPUs=48 Boards=1 SocketsPerBoard=2 CoresPerSocket=12 ThreadsPerCore=2 "
            "Gres=gpu:4",
            "daemon-log: [2024-01-01T00:00:00.000] error: Setting node a state to INVAL with reason:Low RealMemory"));
    EXPECT_THAT(parts_in("$ cat slurm.conf\nNodeName=a CPUs=4\nGres=gpu:4\n").back(),
                "slurm.conf slurm.conf: NodeName=a CPUs=4\nGres=gpu:4");
}

TEST(Split, ReadsThroughMarkup) {
    EXPECT_THAT(parts_in("I run:\n\n```#!/bin/sh\n#SBATCH\u00A0\u2013N 2 \u2014gpus=\u201C2\u201D <-- here\na "
                         "&amp;&amp; \x1B[1mb\x1B[0m```\n"),
                ElementsAre("script: #!/bin/sh\n#SBATCH -N 2 --gpus=\"2\" \na && b"));
}

TEST(Split, KeepsADashThatSlurmComplainsOf) {
    EXPECT_THAT(
        parts_in(
            "I run:\n#SBATCH \u2013gpus=1\n\nsbatch: error: Invalid directive found in batch script: \u2013gpus=1\n")
            .front(),
        "script excerpt: #SBATCH \u2013gpus=1");
}

TEST(Split, FindsSettingsAndCommandsInSentences) {
    EXPECT_THAT(
        parts_in("We have GresTypes=gpu and `NodeName=a Gres=gpu:2`, and I run srun -N 1 --gres gpu:4 hostname there."),
        ElementsAre("slurm.conf excerpt: GresTypes=gpu\nNodeName=a Gres=gpu:2",
                    "command excerpt: srun -N 1 --gres gpu:4 hostname"));
    EXPECT_THAT(parts_in("I think you should set GresTypes=gpu. We do not have AutoDetect=nvml."), testing::IsEmpty());
    EXPECT_THAT(parts_in("I submit with --gpus=1 and --gres=gpu:t4:1."),
                ElementsAre("script excerpt: #SBATCH --gpus=1\n#SBATCH --gres=gpu:t4:1"));
}

TEST(Split, RebuildsTheFailingJobFromTheWorkingOne) {
    const std::string works = "My script works:\n\n#!/bin/sh\n#SBATCH -n 2\n#SBATCH --gres=gpu:2\nsrun a\n\n";
    EXPECT_THAT(parts_in(works + "It fails when I add `--gpus=1`."),
                ElementsAre("script: #!/bin/sh\n#SBATCH -n 2\n#SBATCH --gres=gpu:2\n#SBATCH --gpus=1\nsrun a"));
    EXPECT_THAT(parts_in(works + "If I use --gpus-per-task=1 instead of --gres=gpu:2 it crashes."),
                ElementsAre("script: #!/bin/sh\n#SBATCH -n 2\n#SBATCH --gpus-per-task=1\nsrun a"));
    EXPECT_THAT(parts_in(works + "Adding --gpu-bind=closest to srun breaks it."),
                ElementsAre("script: #!/bin/sh\n#SBATCH -n 2\n#SBATCH --gres=gpu:2\nsrun --gpu-bind=closest a"));
    EXPECT_THAT(parts_in(works + "I get an error if I change this line to:\n\n#SBATCH -n 4\n"),
                ElementsAre("script: #!/bin/sh\n#SBATCH --gres=gpu:2\n#SBATCH -n 4\nsrun a"));
    EXPECT_THAT(parts_in(works + "Try adding --gpus=1."),
                ElementsAre("script: #!/bin/sh\n#SBATCH -n 2\n#SBATCH --gres=gpu:2\nsrun a"));
}

TEST(Split, KeepsAWorkingScriptApartFromTheFailingOne) {
    EXPECT_THAT(
        parts_in(
            "This one works for me:\n#!/bin/sh\n#SBATCH -G 1\n\nand this one does not:\n#!/bin/sh\n#SBATCH -G 9\n"),
        ElementsAre("script apart: #!/bin/sh\n#SBATCH -G 1", "script: #!/bin/sh\n#SBATCH -G 9"));
}

TEST(Split, KeepsARepliesClusterApartButNotTheAskersFollowUp) {
    EXPECT_THAT(
        parts_in("Here is a line of mine:\nNodeName=b Gres=gpu:8\n\n> I have\n> NodeName=a CPUs=4\n"),
        ElementsAre("slurm.conf excerpt apart: NodeName=b Gres=gpu:8", "slurm.conf excerpt: NodeName=a CPUs=4"));
    EXPECT_THAT(parts_in("I forgot my gres.conf:\nAutoDetect=nvml\n\n> I have\n> NodeName=a CPUs=4\n"),
                ElementsAre("gres.conf gres.conf: AutoDetect=nvml", "slurm.conf excerpt: NodeName=a CPUs=4"));
}

TEST(Split, GivesCopiesToTheHostsThatIntroduceThem) {
    EXPECT_THAT(
        parts_in("On the controller I have:\nGresTypes=gpu\n\nOn the portal I have:\nGresTypes=mps\n"),
        ElementsAre("slurm.conf @controller excerpt: GresTypes=gpu", "slurm.conf @portal excerpt: GresTypes=mps"));
}

RC_GTEST_PROP(Split, EveryPartLeadsBackIntoThePaste, ()) {
    const auto piece = rc::gen::element<std::string>(
        "\n", "\n", "\n\n", " ", "> ", "```", "$ ", "# ", "cat a.conf", "#SBATCH", " --gpus=1", "srun", " \\",
        "NodeName=a", " Gres=gpu:1", "I add", " it fails", " works:", "gres.conf", "...", "\u2013", "=3D", "=", "**",
        "* ", "`", "slurmd: fatal: ", "#!/bin/sh", "----");
    SourceSet sources;
    const SourceId paste = sources.add("-", join(*rc::gen::container<std::vector<std::string>>(piece), ""));
    for (const Document& part : split_paste(sources, {.source = paste}).value_or(std::vector<Document>())) {
        const Span original = sources.original(sources.span_of(part.source, sources.content(part.source)));
        RC_ASSERT(original.source == paste);
        RC_ASSERT(original.end <= sources.content(paste).size());
    }
}

TEST(Split, AddsAnOptionAlsoAtTheStartOfASentence) {
    EXPECT_THAT(
        parts_in("My script works:\n\n#!/bin/sh\n#SBATCH --gres=gpu:1\n./a\n\nAdding --gres=tmp:9 breaks it.\n"),
        ElementsAre("script: #!/bin/sh\n#SBATCH --gres=gpu:1\n#SBATCH --gres=tmp:9\n./a"));
}

}  // namespace
}  // namespace gresly
