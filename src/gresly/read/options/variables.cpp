#include "gresly/read/options/variables.hpp"

#include "gresly/base/text.hpp"
#include "gresly/read/options/table.hpp"

#include <array>

namespace gresly {
namespace {

struct OptionVariable {
    std::string_view variable;
    std::string_view option;
};

/// Each command reads these with its own prefix.
constexpr auto prefixed_variables = std::to_array<OptionVariable>({
    {"ACCOUNT", "account"},
    {"CLUSTERS", "clusters"},
    {"CONSTRAINT", "constraint"},
    {"CPUS_PER_GPU", "cpus-per-gpu"},
    {"EXCLUSIVE", "exclusive"},
    {"GPU_BIND", "gpu-bind"},
    {"GPU_FREQ", "gpu-freq"},
    {"GPUS", "gpus"},
    {"GPUS_PER_NODE", "gpus-per-node"},
    {"GPUS_PER_SOCKET", "gpus-per-socket"},
    {"GPUS_PER_TASK", "gpus-per-task"},
    {"GRES", "gres"},
    {"GRES_FLAGS", "gres-flags"},
    {"HINT", "hint"},
    {"MEM_PER_CPU", "mem-per-cpu"},
    {"MEM_PER_GPU", "mem-per-gpu"},
    {"MEM_PER_NODE", "mem"},
    {"OVERCOMMIT", "overcommit"},
    {"PARTITION", "partition"},
    {"QOS", "qos"},
    {"RESERVATION", "reservation"},
    {"SIGNAL", "signal"},
    {"THREADS_PER_CORE", "threads-per-core"},
    {"TIMELIMIT", "time"},
    {"TRES_BIND", "tres-bind"},
    {"TRES_PER_TASK", "tres-per-task"},
});

constexpr auto sbatch_variables = std::to_array<OptionVariable>({
    {"SBATCH_ARRAY_INX", "array"},
    {"SBATCH_DISTRIBUTION", "distribution"},
    {"SBATCH_ERROR", "error"},
    {"SBATCH_EXPORT", "export"},
    {"SBATCH_IGNORE_PBS", "ignore-pbs"},
    {"SBATCH_INPUT", "input"},
    {"SBATCH_JOB_NAME", "job-name"},
    {"SBATCH_NO_REQUEUE", "no-requeue"},
    {"SBATCH_OPEN_MODE", "open-mode"},
    {"SBATCH_OUTPUT", "output"},
    {"SBATCH_REQUEUE", "requeue"},
    {"SBATCH_WAIT", "wait"},
    {"SLURM_HINT", "hint"},
});

/// Of two for one option, the later wins.
constexpr auto srun_variables = std::to_array<OptionVariable>({
    {"SLURM_CPU_BIND", "cpu-bind"},
    {"SLURM_CPUS_PER_TASK", "cpus-per-task"},
    {"SRUN_CPUS_PER_TASK", "cpus-per-task"},
    {"SLURM_DISTRIBUTION", "distribution"},
    {"SLURM_EXACT", "exact"},
    {"SLURM_EXPORT_ENV", "export"},
    {"SRUN_EXPORT_ENV", "export"},
    {"SLURM_JOB_ID", "jobid"},
    {"SLURM_JOB_NAME", "job-name"},
    {"SLURM_KILL_BAD_EXIT", "kill-on-bad-exit"},
    {"SLURM_LABELIO", "label"},
    {"SLURM_MPI_TYPE", "mpi"},
    {"SLURM_NNODES", "nodes"},
    {"SLURM_JOB_NUM_NODES", "nodes"},
    {"SLURM_NPROCS", "ntasks"},
    {"SLURM_NTASKS", "ntasks"},
    {"SLURM_NTASKS_PER_CORE", "ntasks-per-core"},
    {"SLURM_NTASKS_PER_GPU", "ntasks-per-gpu"},
    {"SLURM_NTASKS_PER_NODE", "ntasks-per-node"},
    {"SLURM_NTASKS_PER_SOCKET", "ntasks-per-socket"},
    {"SLURM_OVERLAP", "overlap"},
    {"SLURM_STEP_GRES", "gres"},
    {"SLURM_UNBUFFEREDIO", "unbuffered"},
    {"SRUN_ERROR", "error"},
    {"SRUN_INPUT", "input"},
    {"SRUN_OUTPUT", "output"},
});

void read_variables(const Environment& environment, std::string_view prefix, std::span<const OptionVariable> table,
                    Request& request) {
    for (const OptionVariable& row : table) {
        const auto found = environment.find(std::string(prefix).append(row.variable));
        if (found == environment.end()) {
            continue;
        }
        const OptionSpec& spec = *option_named(request.command, row.option);
        Argument value = found->second;
        if (spec.arity == Arity::none) {
            if (value.text == "0" || equal_ignoring_case(value.text, "no")) {
                continue;
            }
            value.text.clear();
        }
        if (const GivenOption* twin = request.find(spec.name); twin != nullptr && twin->origin == Origin::variable) {
            request.remove(spec.option);
        }
        request.set({spec.option, std::string(spec.name), value, value.at, Origin::variable, found->first});
    }
}

}  // namespace

void read_option_variables(const Environment& environment, Request& request) {
    switch (request.command) {
    case SlurmCommand::sbatch:
        read_variables(environment, "SBATCH_", prefixed_variables, request);
        read_variables(environment, "", sbatch_variables, request);
        break;
    case SlurmCommand::srun:
        read_variables(environment, "SLURM_", prefixed_variables, request);
        read_variables(environment, "", srun_variables, request);
        break;
    case SlurmCommand::salloc: read_variables(environment, "SALLOC_", prefixed_variables, request); break;
    }
}

}  // namespace gresly
