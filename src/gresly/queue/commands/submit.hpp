#pragma once

#include "gresly/queue/commands/call.hpp"

// What sbatch and srun have in common.
namespace gresly {

std::vector<Argument> arguments_of(const QueueCall& call);
/// Answers --help, --usage and --version. Nothing if none is given.
std::optional<Result<int>> answer_inquiry(const QueueCall& call, const Request& request);

/// Fails on an option that the queue cannot honour, or whose value it cannot read. Warns of those it ignores.
Result<> check_options(const QueueCall& call, const Request& request, const Site& site);

/// Slurm's lines, and then gresly's explanation of `command`.
void print_refusal(const QueueCall& call, const Refusal& refusal, const Request& request, const Site& site,
                   const std::vector<std::string>& command, std::optional<Source> script = {});

/// A new job, checked.
struct Vetted {
    /// Set if the command has nothing more to do: it was refused, or only tested.
    std::optional<int> exit_status;
    Admission admission;
};

Result<Vetted> vet(const QueueCall& call, const Request& request, const std::optional<Source>& script);

}  // namespace gresly
