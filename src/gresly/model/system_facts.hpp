#pragma once

#include "gresly/model/environment.hpp"
#include <set>

namespace gresly {

/// What small system files and commands show. Each span is the telling text, or nowhere.
struct SystemFacts {
    /// In sshd's PAM stack.
    Span pam_slurm_adopt;
    Span pam_systemd;
    /// A process's cgroup is that of a login.
    Span login_cgroup;
    /// NVIDIA's versions.
    Span loaded_module;
    Span installed_library;
    /// A listing of Slurm's GPU plugins that has no gpu_nvml.so.
    Span plugins_without_nvml;
    /// A job printed two or more MIG instances.
    Span mig_instances_in_job;
    /// What was printed at root's prompt.
    std::set<SourceId> printed_for_root;
    /// The SBATCH_* variables of a profile, or in the output of env.
    Environment sbatch_variables;
};

}  // namespace gresly
