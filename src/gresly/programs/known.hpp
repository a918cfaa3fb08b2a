#pragma once

#include "gresly/programs/invocation.hpp"

#include <optional>

// One function a program that gresly knows.
namespace gresly {

// These give nothing for a command that is not theirs.

/// env, nohup, numactl, `conda run`, profilers and the like.
std::optional<Handover> wrapper_handover(const Invocation& call);
std::optional<Handover> apptainer_handover(const Invocation& call);
std::optional<Handover> docker_handover(const Invocation& call);
std::optional<Handover> torchrun_handover(const Invocation& call);
std::optional<Handover> accelerate_handover(const Invocation& call);
std::optional<Handover> deepspeed_handover(const Invocation& call);
std::optional<Handover> mpirun_handover(const Invocation& call);

// These fill in what the process does, and say whether the program is theirs.

bool describe_nccl_test(const Invocation& call, Process& process);
bool describe_lightning(const Invocation& call, const ProgramSource& source, Process& process);
bool describe_jax(const Invocation& call, const ProgramSource& source, Process& process);

std::optional<DeviceOverride> submitit_override(const Invocation& call, const ProgramSource& source);

/// The choice of the ordinal that equals a rank, if that is known.
DeviceChoice choice_by_rank(DeviceChoice::By by, const Fact<int>& rank, Span at);

}  // namespace gresly
