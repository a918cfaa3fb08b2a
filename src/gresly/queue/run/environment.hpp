#pragma once

#include "gresly/queue/queue.hpp"

#include <array>

namespace gresly {

/// The commands that stand in for Slurm's.
inline constexpr std::array<std::string_view, 9> queue_command_names{
    "sacct", "sacctmgr", "salloc", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun"};
/// Holds the id of the job that a process is in. SLURM_JOB_ID may be a real Slurm's.
inline constexpr const char* job_variable = "GRESLY_JOB";

enum class Relink : std::uint8_t { always, if_broken };

/// Points the links in `folder.commands()` at this program.
Result<> link_commands(const QueueFolder& folder, Relink relink = Relink::always);
/// Makes sure that a batch script finds the commands, also if gresly has moved since its supervisor started.
Result<> provide_commands(const QueueFolder& folder, const JobRecord& job, Environment& environment);

/// `base` with all that a job's script finds.
Environment environment_in_job(const JobRecord& record, const Job& job, const Site& site, const QueueFolder& folder,
                               Environment base);
void put_commands_on_path(Environment& environment, const QueueFolder& folder);
/// Makes the device variables of a script or task safe on this machine's real GPUs.
void guard_devices(Environment& environment, const Site& site);

/// The command that runs a script as the kernel would, also from a file system that is mounted noexec.
std::vector<std::string> interpreter_of(std::string_view script);
/// A login shell's profile may set PATH anew. Gives bash a start-up file that puts the queue's commands back on it.
Result<> keep_commands_on_path(const std::vector<std::string>& interpreter, const std::filesystem::path& file,
                               const QueueFolder& folder, Environment& environment);

}  // namespace gresly
