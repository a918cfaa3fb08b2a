#pragma once

#include "gresly/model/release.hpp"

#include <string_view>

namespace gresly {

/// The series whose commands have a long option.
SeriesSet series_with_option(std::string_view name);

// What differs between releases for jobs and steps. Each row was seen on the recorded series; where it changes
// between two of them, the series in between is a best guess.
namespace behaviour {

// Spelling
/// "gres/gpu:1" and "gpu=1"; a count is whatever follows the last separator.
inline constexpr SeriesSet gres_spelt_as_tres = since(Series::v23_11);
/// The prefix "gres:" is allowed, and the controller refuses empty entries and counts such as "1x".
inline constexpr SeriesSet gres_spelt_with_colon = between(Series::v21_08, Series::v23_02);
/// Also where the command itself refuses it.
inline constexpr SeriesSet malformed_gres_is_invalid_tres = since(Series::v23_02);
inline constexpr SeriesSet gres_none_on_jobs = since(Series::v21_08);
inline constexpr SeriesSet binding_none_and_per_task = since(Series::v21_08);
/// --gpu-bind=none and a typed --gpus-per-task leave the variables unset.
inline constexpr SeriesSet odd_binding_unsets_variables = between(Series::v22_05, Series::v23_02);
inline constexpr SeriesSet unknown_binding_is_let_through = between(Series::v21_08, Series::v22_05);
inline constexpr SeriesSet gres_flags_are_a_list = since(Series::v23_11);
inline constexpr SeriesSet quoted_directive_is_trimmed = since(Series::v21_08);
/// "-m cyc".
inline constexpr SeriesSet distribution_may_be_abbreviated = before(Series::v21_08);
/// --exclusive=topo and --exclusive=allocation.
inline constexpr SeriesSet exclusive_by_topology = since(Series::v23_02);
inline constexpr SeriesSet exclusive_by_allocation = since(Series::v25_05);

// Consistency
/// The command checks GRES against its own slurm.conf, and names the conflict.
inline constexpr SeriesSet command_checks_gres = since(Series::v21_08);
/// It refuses --gpus if its own host's SelectType does not support it.
inline constexpr SeriesSet command_checks_select_plugin = between(Series::v21_08, Series::v23_02);
/// select/linear accepts --gpus and the like, and gives no GPU.
inline constexpr SeriesSet linear_takes_gpu_options = between(Series::v23_11, Series::v24_05);
inline constexpr SeriesSet gres_excludes_gpus_per_node = since(Series::v26_05);
inline constexpr SeriesSet cpus_per_gpu_excludes_cpus_per_task = since(Series::v21_08);
inline constexpr SeriesSet cpu_conflict_is_fatal = since(Series::v23_11);
/// --tres-per-task=cpu=N beside -c.
inline constexpr SeriesSet task_cpus_exclude_cpus_per_task = since(Series::v24_05);
inline constexpr SeriesSet mem_per_gpu_needs_gpus = since(Series::v21_08);
inline constexpr SeriesSet cpus_per_gpu_needs_gpus = since(Series::v23_11);
inline constexpr SeriesSet tasks_per_gpu_is_checked = since(Series::v21_08);
/// --ntasks-per-node without -N gives no task count to --gpus-per-task.
inline constexpr SeriesSet gpus_per_task_needs_total = since(Series::v23_02);
inline constexpr SeriesSet node_range_gives_no_task_count = since(Series::v21_08);
inline constexpr SeriesSet tasks_per_node_implies_nodes = since(Series::v23_11);
/// --ntasks-per-node alone asks for one node.
inline constexpr SeriesSet tasks_per_node_implies_one_node = since(Series::v26_05);
inline constexpr SeriesSet picks_among_listed_nodes = since(Series::v23_02);

// Admission
/// More nodes than the partition has are refused, and do not pend.
inline constexpr SeriesSet oversized_job_is_refused = between(Series::v24_11, Series::v25_05);
inline constexpr SeriesSet too_many_cpus_are_refused = only(Series::v24_11);
inline constexpr SeriesSet partition_size_counts_gpu_cpus = only(Series::v24_05) | since(Series::v25_05);
/// Shards or MPS that no single GPU holds pass the submission.
inline constexpr SeriesSet oversized_share_pends = since(Series::v22_05);
/// So does a --gpus that needs more nodes than there are tasks.
inline constexpr SeriesSet gpus_beyond_tasks_pend = since(Series::v24_11);
inline constexpr SeriesSet gpus_beyond_one_node_pend = since(Series::v26_05);
/// A job may have more nodes than tasks.
inline constexpr SeriesSet nodes_may_lack_tasks = before(Series::v22_05) | only(Series::v24_05);
/// The tasks that --ntasks-per-gpu implies count as one CPU each, so a node holds only one of them if -c is as large.
inline constexpr SeriesSet implied_tasks_count_as_cpus = between(Series::v24_05, Series::v24_11);

/// AllowAccounts and DenyAccounts hold for an account's sub-accounts too.
inline constexpr SeriesSet access_follows_account_tree = since(Series::v23_02);
/// A barred account has the Reason PartitionConfig, and not a sentence.
inline constexpr SeriesSet barred_account_is_partition_config = since(Series::v23_11);
/// A user outside AllowGroups is refused only under EnforcePartLimits.
inline constexpr SeriesSet barred_group_pends = since(Series::v23_11);
/// A Reason names drained nodes among the unavailable ones, and not only those that are down.
inline constexpr SeriesSet reason_names_drained_nodes = before(Series::v23_11);
inline constexpr SeriesSet topology_has_own_reason = since(Series::v25_11);
inline constexpr SeriesSet command_checks_segments = since(Series::v25_11);
/// A whole GPU is given out while shards or MPS of it are in use.
inline constexpr SeriesSet shared_gpu_is_given_whole = before(Series::v23_02);

// Placement
/// --ntasks-per-node alone bounds the CPUs, so that --cpus-per-gpu cannot add any.
inline constexpr SeriesSet tasks_per_node_bounds_cpus = before(Series::v21_08);
/// The job has no more nodes than --ntasks-per-node gives tasks on its fewest.
inline constexpr SeriesSet tasks_per_node_bounds_nodes = only(Series::v22_05);
/// The first search shares the tasks' CPUs evenly among the job's GPUs.
inline constexpr SeriesSet cpus_spread_over_gpus = since(Series::v23_02);
/// A node offers only the sockets of the GPUs that the job would use there, and only the cores that its tasks need.
inline constexpr SeriesSet cores_follow_gpus = since(Series::v22_05);
inline constexpr SeriesSet tasks_fill_first_node = since(Series::v21_08);
inline constexpr SeriesSet cpus_per_task_beats_default = since(Series::v21_08);
/// --cpus-per-gpu bounds a node's CPUs from above as well.
inline constexpr SeriesSet cpus_per_gpu_is_exact = since(Series::v23_11);
/// The count of --gpus on each node is settled while nodes are chosen.
inline constexpr SeriesSet gpus_counted_with_nodes = since(Series::v24_05);
inline constexpr SeriesSet gpus_in_proportion_to_cores = since(Series::v24_05);
/// When GPUs for each task are shared out over the sockets, each CPU counts as a task.
inline constexpr SeriesSet socket_tasks_counted_by_cpus = between(Series::v23_11, Series::v24_05);
/// --hint undoes --sockets-per-node and --cores-per-socket.
inline constexpr SeriesSet hint_clears_node_shape = before(Series::v26_05);
/// Unless it asks for a total, a job gets the GPUs with the fewest Links= to each other.
inline constexpr SeriesSet least_linked_gpus_first = since(Series::v24_05);
inline constexpr SeriesSet enforced_binding_keeps_cores = since(Series::v23_11);
/// A job gets only the GPUs of one socket, though it asked for more.
inline constexpr SeriesSet enforced_binding_drops_far_gpus = only(Series::v24_05);
/// A node offers no more than the whole job's tasks can use, and a run of nodes no more nodes than the job may have.
inline constexpr SeriesSet offers_bounded_by_job = since(Series::v26_05);

// Steps
inline constexpr SeriesSet step_inherits_cpus_per_task = except(between(Series::v22_05, Series::v23_02));
inline constexpr SeriesSet cpus_per_task_implies_exact = since(Series::v22_05);
/// SLURM_TRES_PER_TASK and SLURM_TRES_BIND stand in place of SLURM_GPUS_PER_TASK and SLURM_GPU_BIND.
inline constexpr SeriesSet tres_variables = since(Series::v23_11);
/// The CPUs in SLURM_TRES_PER_TASK count as --tres-per-task, which --ntasks-per-gpu excludes.
inline constexpr SeriesSet task_cpus_exclude_tasks_per_gpu = between(Series::v23_11, Series::v24_11);
inline constexpr SeriesSet step_checks_typed_and_untyped = since(Series::v21_08);
inline constexpr SeriesSet typed_step_in_untyped_job = since(Series::v23_02);
inline constexpr SeriesSet step_keeps_to_gpu_cores = between(Series::v21_08, Series::v24_11);
inline constexpr SeriesSet step_needs_a_gpu_on_each_node = before(Series::v23_11);
inline constexpr SeriesSet steps_share_only_with_overlap = since(Series::v20_11);

// Binding
inline constexpr SeriesSet gpus_per_task_binds = since(Series::v21_08);
inline constexpr SeriesSet typed_gpus_per_task_binds = since(Series::v22_05);
/// "single", and later "per_task" too, gives out free GPUs, the nearest first.
inline constexpr SeriesSet binding_counts_near_gpus = since(Series::v23_02);
inline constexpr SeriesSet per_task_binding_takes_near_gpus = since(Series::v23_11);
inline constexpr SeriesSet lone_task_is_bound = since(Series::v25_11);
/// Seen on 24.11 and 26.05, and not on 22.05.
inline constexpr SeriesSet accel_bind_unsets_variables = since(Series::v23_11);
inline constexpr SeriesSet devices_constrained_per_task = since(Series::v21_08);
inline constexpr SeriesSet single_binding_constrains_devices = since(Series::v22_05);
/// Under ConstrainDevices, --gpu-bind=none takes the node's indexes of the step's GPUs for positions among them.
inline constexpr SeriesSet no_binding_mistakes_indexes = since(Series::v23_11);
/// Without GPUs the device variables are removed, not inherited.
inline constexpr SeriesSet unused_device_variables_unset = since(Series::v22_05);

inline constexpr SeriesSet sets_gpus_on_node = since(Series::v21_08);

}  // namespace behaviour
}  // namespace gresly
