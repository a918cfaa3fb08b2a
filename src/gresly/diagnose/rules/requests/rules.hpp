#pragma once

#include "gresly/diagnose/rules/requests/examined_job.hpp"

#include <optional>
#include <vector>

// The request rules. Each gives the first thing of its kind that is wrong with a job.
namespace gresly {

/// Text that sbatch or srun cannot read as options, or as a script.
Finding unreadable_text(const ExaminedJob& job, const OptionFault& fault);

/// Directives that Slurm ignores, and options that later ones replace.
std::vector<Finding> lost_options(const ExaminedJob& job);

/// A GPU option that is a slip on any cluster, although Slurm may read it as a type or a count.
std::optional<Finding> slip_in_gpu_option(const ExaminedJob& job);

/// A value that the command refuses.
Finding malformed_value(const ExaminedJob& job, const Refusal& refusal);
Finding unknown_resource(const ExaminedJob& job, const Refusal& refusal);

/// Options that cannot stand together, or one that needs another.
Finding conflicting_options(const ExaminedJob& job, const Refusal& refusal);
Finding typed_with_untyped(const ExaminedJob& job, const Refusal& refusal);
Finding unsupported_by_select_plugin(const ExaminedJob& job, const Refusal& refusal);

/// The cluster has nothing that fits, or the partition's limits forbid it.
Finding unsatisfiable_request(const ExaminedJob& job, const Refusal& refusal);
Finding over_partition_limit(const ExaminedJob& job, const Refusal& refusal);

/// The account, the QOS, the partition or the reservation is not the user's.
Finding not_permitted(const ExaminedJob& job, const Refusal& refusal);
Finding over_accounting_limit(const ExaminedJob& job, const Refusal& refusal);

/// What a job waits for now, and the changes with which it would start at once.
Finding waiting_job(const ExaminedJob& job, const JobOutcome& now, const Wait& wait);

/// Of a job that starts: it gets less than it asks for, or keeps others from GPUs that it does not use.
std::vector<Finding> poor_allocation(const ExaminedJob& job);

}  // namespace gresly
