#include "support/evidence.hpp"

#include <gmock/gmock.h>

namespace gresly {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::string_view two_gpus = "GPU 0: Tesla T4 (UUID: GPU-6f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0)\n"
                                      "GPU 1: Tesla T4 (UUID: GPU-0a9b8c7d-6e5f-4031-a2b3-c4d5e6f70819)\n";

TEST(HarmlessMessage, IsOneNoteForAllRepeats) {
    const std::string line = "slurmd: error: Failed to get supported memory frequencies for the GPU : Not Supported\n";
    const CheckResult checked = check({{"hosts/a/slurmd.log", line + line}, {"hosts/b/slurmd.log", line}});
    ASSERT_EQ(checked.diagnosis.findings.size(), 1U);
    const Finding& note = checked.diagnosis.findings[0];
    EXPECT_EQ(note.message,
              "this message is harmless: the card does not list its clock frequencies, which only --gpu-freq needs");
    EXPECT_EQ(note.at.at(0).text, "seen 3 times");
    EXPECT_THAT(checked.diagnosis.unexplained, IsEmpty());
}

TEST(PastedTypography, IsNotedInAScriptButNotInProseOrAComment) {
    EXPECT_NE(check({{"-", "My script:\n#!/bin/sh\n#SBATCH \u2013gpus=1\n"}}).find("pasted-typography"), nullptr);
    EXPECT_EQ(check({{"-", "My script \u2013 short:\n#!/bin/sh\n#SBATCH --gpus=1\n# it\u2019s all\n"}})
                  .find("pasted-typography"),
              nullptr);
}

TEST(DriverMismatch, NamesBothVersions) {
    const CheckResult checked =
        check({{"job.out", "Failed to initialize NVML: Driver/library version mismatch\n"},
               {"history.log", "Start-Date: 2024-01-01\nUpgrade: nvidia-utils-550:amd64 (550.54.14-1, 550.90.07-1)\n"},
               {"version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.14  Thu Feb 22\n"}});
    EXPECT_THAT(checked.problems(), ElementsAre("driver-mismatch job.out:1"));
    const Finding& finding = checked.diagnosis.findings.at(0);
    EXPECT_EQ(checked.inputs.sources->text(finding.at.at(1).at), "550.54.14");
    EXPECT_EQ(checked.inputs.sources->text(finding.at.at(2).at), "550.90.07");
}

TEST(ProcessOutsideJob, IsAnErrorForDockerOnlyWhenOtherGpusWereSeen) {
    const std::string script = "#!/bin/sh\n#SBATCH --gres=gpu:1\ndocker run \\\n  --gpus all image nvidia-smi -L\n";
    EXPECT_THAT(check({{"job.sh", script}, {"job.out", std::string(two_gpus)}}).problems(),
                ElementsAre("process-outside-job-cgroup job.sh:4"));
    EXPECT_THAT(check({{"job.sh", script}}).problems(), IsEmpty());
}

TEST(ProcessOutsideJob, BlamesPamSystemdForALoginThatSeesMore) {
    const std::string login =
        "$ salloc --gres=gpu:1\nsalloc: Granted job allocation 5\n$ ssh g1 nvidia-smi -L\n" + std::string(two_gpus);
    EXPECT_THAT(check({{"terminal.txt", login},
                       {"sshd", "account required pam_slurm_adopt.so\nsession optional pam_systemd.so\n"}})
                    .problems(),
                ElementsAre("process-outside-job-cgroup sshd:2"));
    EXPECT_THAT(check({{"terminal.txt",
                        login + "$ ssh g1 cat /proc/self/cgroup\n0::/user.slice/user-1000.slice/session-4.scope\n"}})
                    .problems(),
                ElementsAre("process-outside-job-cgroup terminal.txt:3"));
    EXPECT_THAT(check({{"sshd", "account required pam_slurm_adopt.so\n#session optional pam_systemd.so\n"}}).problems(),
                IsEmpty());
}

TEST(SubmitHostDiffers, NeedsTheSameRequestToWorkElsewhere) {
    const std::string refused = "sbatch: error: Invalid generic resource (gres) specification\n";
    EXPECT_THAT(check({{"-", "It works from the login node, but our portal says:\n" + refused}}).problems(),
                ElementsAre("submit-host-differs -:2"));
    for (const std::string& text :
         {"It fails on the login node, and our portal says:\n" + refused,
          "a$ sbatch -G 1 --wrap a\nSubmitted batch job 1\nb$ sbatch --gres=gpu:x:1 --wrap a\n" + refused}) {
        EXPECT_EQ(check({{"-", text}}).find("submit-host-differs"), nullptr) << text;
    }
}

TEST(SelfEvidentFaults, NameTheOneCauseOfAMessageAndItsAftermath) {
    const CheckResult checked =
        check({{"slurmd.log", "slurmd: We were configured to autodetect nvml functionality, but we weren't able\n"
                              "slurmd: warning: Ignoring file-less GPU gpu:t4 from final GRES list\n"}});
    EXPECT_THAT(checked.problems(), ElementsAre("autodetect-unavailable slurmd.log:1"));
    EXPECT_THAT(checked.diagnosis.unexplained, IsEmpty());
}

TEST(SelfEvidentFaults, LeaveAMessageOfManyCausesUnexplained) {
    const CheckResult checked = check({{"job.out", "RuntimeError: CUDA error: invalid device ordinal\n"}});
    EXPECT_THAT(checked.problems(), IsEmpty());
    ASSERT_EQ(checked.diagnosis.unexplained.size(), 1U);
    EXPECT_THAT(checked.diagnosis.unexplained[0].candidates, testing::Contains(RuleId::ranks_exceed_gpus));
}

TEST(DevicesNotConstrained, IsNoGuessAgainstWhatScontrolShows) {
    Files files{{"mail.txt", "Hello,\n\nI asked for one GPU but nvidia-smi shows all 4 GPUs in my job.\n"}};
    EXPECT_THAT(check(files).problems(), ElementsAre("devices-not-constrained mail.txt:3"));
    files["config.txt"] = "Configuration data as of 2026-01-05T10:00:00\nTaskPlugin              = task/cgroup\n\n"
                          "Cgroup Support Configuration:\nConstrainDevices        = yes\n";
    EXPECT_THAT(check(files).problems(), IsEmpty());
    EXPECT_EQ(check(files).diagnosis.unexplained.size(), 1U);
}

TEST(SelfEvidentFault, PointsAtNoOptionWhereTheMessageNamesNone) {
    EXPECT_THAT(check({{"job.sh", "#!/bin/sh\n#SBATCH --gres=gpu:1\nuv run -- ./solve\n"},
                       {"job.out", "srun: error: Failed to validate job spec\n"}})
                    .problems(),
                ElementsAre("option-conflict job.out:1"));
}

TEST(TaskBinding, ExplainsAProgramThatCountsTooFewGpusUnlessItIsOneTask) {
    const auto problems = [](const std::string& tasks) {
        return check(
                   {{"-", "We submit it with `--gpus-per-task=1` and `--ntasks=" + tasks + "`, and it stops:\n\n" +
                              "MisconfigurationException: You requested gpu: [0, 1] But your machine only has: [0]\n"}})
            .problems();
    };
    EXPECT_THAT(problems("4"), ElementsAre("task-binding-hides-gpus -:1"));
    EXPECT_THAT(problems("1"), IsEmpty());
}

TEST(MigMultiSlice, FollowsFromAListingBesideARequestForSeveral) {
    const auto blames_mig = [](const std::string& told, const std::string& gres) {
        return check({{"-", "I start the job with `--gres=" + gres + "` and it stops with this:\n\n" +
                                "RuntimeError: CUDA error: invalid device ordinal\n\n" + told}})
                   .find("mig-multi-slice") != nullptr;
    };
    const std::string listing = "$ nvidia-smi -L\n"
                                "GPU 0: NVIDIA A30 (UUID: GPU-6f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0)\n"
                                "  MIG 2g.12gb     Device  0: (UUID: MIG-6f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f1)\n"
                                "  MIG 2g.12gb     Device  1: (UUID: MIG-6f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f2)\n";
    EXPECT_TRUE(blames_mig(listing, "gpu:2"));
    EXPECT_FALSE(blames_mig(listing, "gpu:1"));
    EXPECT_FALSE(blames_mig("The cards here are all in MIG mode.\n", "gpu:2"));
}

TEST(ContainerWithoutGpu, IsBlamedUnderPyxisThoughTheJobAsksForNoGpu) {
    const auto problems = [](const std::string& image) {
        return check({{"-", "$ srun --container-image=" + image +
                                " python fit.py\nRuntimeError: Found no NVIDIA driver on your system.\n"}})
            .problems();
    };
    EXPECT_THAT(problems("./own.sqsh"), ElementsAre("container-without-gpu -:1"));
    EXPECT_THAT(problems("nvcr.io#nvidia/pytorch"), ElementsAre("gpu-not-requested -:1"));
}

TEST(ContainerWithoutGpu, NamesTheToolThatEnrootLacks) {
    const std::string start = "slurmstepd: error: pyxis: [ERROR] Command not found: ";
    const CheckResult checked = check({{"job.out", start + "nvidia-container-cli\n"}});
    EXPECT_THAT(checked.problems(), ElementsAre("container-without-gpu job.out:1"));
    EXPECT_THAT(checked.diagnosis.unexplained, IsEmpty());
    EXPECT_THAT(check({{"job.out", start + "zstd\n"}}).problems(), IsEmpty());
}

TEST(SiteWantsGpu, FollowsFromAnOptionThatTheCommandDrops) {
    const std::string refusal = "sbatch: error: No GPUs requested; use --gres\n";
    const std::string output = "sbatch: unrecognized option '--gpus-per-node=2'\n" + refusal;
    EXPECT_THAT(check({{"job.out", output}}).problems(), ElementsAre("option-unreadable job.out:1"));
    EXPECT_THAT(check({{"job.out", output}, {"job.sh", "#!/bin/sh\n#SBATCH --gpus-per-node=2\n./fit\n"}}).problems(),
                ElementsAre("option-unreadable job.sh:2"));
    const CheckResult alone = check({{"job.out", refusal}});
    ASSERT_THAT(alone.problems(), ElementsAre("gpu-not-requested job.out:1"));
    EXPECT_THAT(alone.diagnosis.findings[0].fix.value_or(Fix{}).summary, testing::HasSubstr("--gres=gpu:1"));
}

TEST(InconsistentRequest, AccountsForTheRefusalThatFollows) {
    const CheckResult checked = check({{"job.out", "sbatch: error: Failed to validate job spec.\n"
                                                   "sbatch: error: Invalid generic resource (gres) specification\n"}});
    EXPECT_THAT(checked.problems(), ElementsAre("option-conflict job.out:1"));
    EXPECT_THAT(checked.diagnosis.unexplained, IsEmpty());
}

TEST(InvalidFeature, IsBlamedOnTheConstraintUnlessTheJobShowsNone) {
    const std::string refusal = "sbatch: error: Batch job submission failed: Invalid feature specification\n";
    EXPECT_THAT(check({{"job.out", refusal}}).problems(), ElementsAre("request-unsatisfiable job.out:1"));
    EXPECT_THAT(check({{"job.out", refusal}, {"job.sh", "#!/bin/sh\n#SBATCH -G 1\n./fit\n"}}).problems(), IsEmpty());
}

TEST(JaxWithoutDevice, IsBlamedOnBindingOnlyBesideSeveralTasksANode) {
    const auto problems = [](const std::string& tasks) {
        return check({{"-",
                       "My header is this:\n```\n#SBATCH --gpus-per-task=1\n#SBATCH --ntasks-per-node=" + tasks +
                           "\n```\nThe code starts with this:\n```\njax.distributed.initialize()\n```\n"
                           "It then stops:\n```\nRuntimeError: no supported devices found for platform CUDA\n```\n"}})
            .problems();
    };
    EXPECT_THAT(problems("2"), ElementsAre("task-binding-hides-gpus -:3"));
    EXPECT_THAT(problems("1"), IsEmpty());
}

TEST(ProgramErrors, OfOpenMpiAndOpenMmAreNotPassedOver) {
    for (const std::string line : {"[node4:77] Failed to register remote memory, rc=-1\n",
                                   "OpenMMException: Illegal value for DeviceIndex: 3\n"}) {
        EXPECT_EQ(check({{"job.out", line}}).diagnosis.unexplained.size(), 1U) << line;
    }
}

TEST(ProcessOutsideJob, BlamesPodmanOnlyWhereOtherJobsAreConfined) {
    const std::string contained =
        "$ srun -G 1 podman run --device nvidia.com/gpu=all image nvidia-smi -L\n" + std::string(two_gpus);
    const std::string plain = "$ srun -G 1 nvidia-smi -L\n" + std::string(two_gpus.substr(0, two_gpus.find("GPU 1")));
    EXPECT_THAT(check({{"-", contained + plain}}).problems(), ElementsAre("process-outside-job-cgroup -:1"));
    EXPECT_THAT(check({{"-", contained}}).problems(), IsEmpty());
    EXPECT_EQ(check({{"-", contained}}).diagnosis.unexplained.size(), 1U);
}

}  // namespace
}  // namespace gresly
