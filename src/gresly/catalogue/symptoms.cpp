#include "gresly/catalogue/symptoms.hpp"

#include "gresly/catalogue/rules.hpp"
#include <algorithm>

namespace gresly {

namespace {

SymptomMeaning row_of(SymptomKind kind) {
    using enum SymptomKind;
    using R = RuleId;
    using P = Probe;
    switch (kind) {
    case config_refused:
        return {Phase::daemon,
                "Slurm cannot read one of its configuration files, so the daemon or command stops",
                {{R::gres_conf_invalid, P::config_files},
                 {R::removed_option, P::config_files},
                 {R::grestypes_missing, P::config_files}},
                {P::daemon_log}};
    case option_removed:
        return {Phase::daemon,
                "the configuration has a setting that this release of Slurm no longer accepts",
                {{R::removed_option, P::config_files}}};
    case key_repeated:
        return {Phase::daemon,
                "a key stands twice on a line or in a file, and Slurm keeps only the later value",
                {{R::key_repeated, P::config_files}},
                {P::node_files}};
    case configs_differ:
        return {Phase::daemon,
                "the node and the controller have read different copies of slurm.conf",
                {{R::config_out_of_sync, P::node_files}}};
    case daemon_failed:
        return {Phase::daemon,
                "the daemon stopped as it started; its own log says why",
                {{R::device_file_missing, P::slurmd_start},
                 {R::gres_conf_invalid, P::slurmd_start},
                 {R::autodetect_unavailable, P::slurmd_start},
                 {R::removed_option, P::slurmd_start}}};
    case registration_refused:
        return {Phase::daemon,
                "the node reported less, or other, resources than slurm.conf promises",
                {{R::gpu_count_mismatch, P::node_record},
                 {R::gres_conf_misses_node, P::node_gres_view},
                 {R::core_affinity_invalid, P::node_gres_view}},
                {P::node_files}};
    case gres_count_low:
        return {Phase::daemon,
                "slurmd reported fewer GPUs than the node's Gres= promises, so the controller drains the node",
                {{R::gres_conf_misses_node, P::node_gres_view},
                 {R::autodetect_unavailable, P::node_gres_view},
                 {R::autodetect_type_mismatch, P::node_gres_view},
                 {R::gpu_count_mismatch, P::node_gres_view},
                 {R::gpu_without_file, P::node_gres_conf},
                 {R::gpu_lost, P::node_gpus},
                 {R::config_out_of_sync, P::node_gres_view},
                 {R::driver_mismatch, P::node_gpus}},
                {P::node_record, P::node_files}};
    case gres_count_changed:
        return {Phase::daemon,
                "the node reported another number of GPUs than it did before",
                {{R::gpu_count_mismatch, P::node_gpus},
                 {R::gpu_lost, P::node_gpus},
                 {R::config_out_of_sync, P::node_files}},
                {P::node_record}};
    case gres_extra_ignored:
        return {Phase::daemon,
                "gres.conf lists GPUs that the node's Gres= does not, and slurmd drops them",
                {{R::node_gres_undeclared, P::node_record},
                 {R::gpu_count_mismatch, P::node_record},
                 {R::autodetect_type_mismatch, P::node_gres_view}},
                {P::node_files}};
    case gres_without_file:
        return {Phase::daemon,
                "a GPU of the node's Gres= got no device file from gres.conf or autodetection, and is dropped",
                {{R::gpu_without_file, P::node_gres_conf},
                 {R::gres_conf_misses_node, P::node_gres_conf},
                 {R::autodetect_unavailable, P::node_gres_view}},
                {P::node_files}};
    case gres_record_invalid:
        return {Phase::daemon,
                "slurmd refuses a line of gres.conf",
                {{R::gres_conf_invalid, P::node_gres_conf}, {R::grestypes_missing, P::config_files}},
                {P::node_files}};
    case gres_conf_empty:
        return {Phase::daemon,
                "slurmd read an empty gres.conf, so it has no device file for any GPU that the node declares",
                {{R::gres_conf_misses_node, P::node_gres_conf}, {R::config_out_of_sync, P::node_files}},
                {P::node_record}};
    case gres_cores_invalid:
        return {Phase::daemon,
                "a GPU's cores do not fit the cores or sockets that Slurm counts on the node",
                {{R::core_affinity_invalid, P::node_cpus}},
                {P::node_gres_conf}};
    case gres_links_invalid:
        return {Phase::daemon,
                "a GPU's links name more or fewer GPUs than the node registers",
                {{R::gpu_count_mismatch, P::node_gres_view}, {R::gres_conf_invalid, P::node_gres_conf}},
                {P::node_record, P::node_files}};
    case detected_gpus_ignored:
        return {Phase::daemon,
                "autodetection found GPUs that the node's Gres= does not ask for, so no job can use them",
                {{R::node_gres_undeclared, P::node_record},
                 {R::autodetect_type_mismatch, P::node_record},
                 {R::gpu_count_mismatch, P::node_record}},
                {P::node_files}};
    case detection_mismatch:
        return {Phase::daemon,
                "a configured GPU matches none that autodetection found, and is dropped",
                {{R::autodetect_type_mismatch, P::node_gres_view},
                 {R::gpu_count_mismatch, P::node_gres_view},
                 {R::gpu_lost, P::node_gpus}},
                {P::node_files}};
    case detection_unavailable:
        return {Phase::daemon,
                "AutoDetect is set, but slurmd cannot use the vendor's library",
                {{R::autodetect_unavailable, P::node_gres_conf}, {R::autodetect_wrong_vendor, P::node_cards}}};
    case device_file_missing:
        return {Phase::daemon,
                "a device file that gres.conf names does not exist, so slurmd stops",
                {{R::device_file_missing, P::node_devices},
                 {R::gpu_lost, P::node_gpus},
                 {R::gpu_count_mismatch, P::node_gpus}},
                {P::node_gres_conf}};
    case shared_gres_invalid:
        return {Phase::daemon,
                "the shard or mps lines do not fit slurm.conf or the node's GPUs",
                {{R::shard_misconfigured, P::node_gres_conf}, {R::mps_misconfigured, P::node_gres_conf}},
                {P::node_files}};
    case node_too_small:
        return {Phase::daemon,
                "the node has fewer CPUs or less memory than slurm.conf says, so it drains with its GPUs",
                {{R::node_too_small, P::node_cpus}},
                {P::node_record}};
    case node_without_gres:
        return {Phase::daemon,
                "the controller knows of no GPUs on the node",
                {{R::node_gres_undeclared, P::config_files},
                 {R::grestypes_missing, P::controller_gres_types},
                 {R::config_out_of_sync, P::node_files}},
                {P::node_record}};
    case nodes_unavailable:
        return {Phase::waiting,
                "the nodes that could run the job are down, drained or reserved",
                {{R::gpu_count_mismatch, P::node_reasons},
                 {R::device_file_missing, P::node_reasons},
                 {R::gres_conf_misses_node, P::node_reasons},
                 {R::gpu_lost, P::node_reasons}},
                {P::node_record, P::node_files}};
    case setting_refused:
        return {Phase::daemon,
                "the daemon exits at a plugin that is not installed or does not load, at a flag that it does not know, "
                "or at its topology",
                {{R::plugin_or_flag_unknown, P::config_files},
                 {R::removed_option, P::config_files},
                 {R::settings_conflict, P::config_files},
                 {R::topology_invalid, P::config_files}},
                {P::daemon_log}};
    case node_out:
        return {
            Phase::daemon, "the node is down or drained, so no job can use it", {}, {P::node_record, P::node_files}};
    case drained_by_gresly:
        return {Phase::daemon,
                "gresly's health check found a fault on the node and drained it",
                {{R::gpu_lost, P::node_files},
                 {R::driver_hangs, P::node_files},
                 {R::driver_mismatch, P::node_files},
                 {R::gpu_count_mismatch, P::node_files},
                 {R::device_file_missing, P::node_files}},
                {P::kernel_log}};
    case daemon_fatal:
        return {Phase::daemon,
                "the daemon stopped at this message, whose cause gresly does not model",
                {},
                {P::config_files, P::daemon_log}};
    case daemon_error:
        return {Phase::daemon, "the daemon logged an error that gresly does not know", {}, {P::daemon_log}};
    case invalid_gres:
        return {Phase::submission,
                "the submit host or the controller does not know the resource, or cannot read the request",
                {{R::grestypes_missing, P::controller_gres_types},
                 {R::config_out_of_sync, P::client_gres_types},
                 {R::request_malformed, P::job_script},
                 {R::node_gres_undeclared, P::cluster_nodes}}};
    case typed_and_untyped:
        return {Phase::submission,
                "the job asks for GPUs both with and without a type",
                {{R::typed_untyped_mix, P::job_script}},
                {P::submit_plugins}};
    case inconsistent_request:
        return {Phase::submission,
                "the job's counts of GPUs, tasks and nodes cannot all hold",
                {{R::option_conflict, P::job_script}},
                {P::submit_plugins}};
    case options_conflict:
        return {Phase::submission,
                "two options, or an option and an inherited variable, exclude each other",
                {{R::option_conflict, P::job_script}},
                {P::submit_plugins}};
    case invalid_option:
        return {Phase::submission,
                "the command does not know an option, or cannot read its value",
                {{R::request_malformed, P::script_bytes}},
                {P::command_version}};
    case command_too_old:
        return {Phase::submission,
                "the command is from a Slurm before 19.05, which added the option",
                {{R::option_unreadable, P::command_version}}};
    case script_refused:
        return {Phase::submission,
                "sbatch cannot read the script's header",
                {{R::request_malformed, P::script_bytes}, {R::directive_ignored, P::script_bytes}}};
    case configuration_unavailable:
        return {Phase::submission,
                "no node of the partition could run the job, even if it were idle",
                {{R::request_unsatisfiable, P::cluster_nodes}, {R::node_gres_undeclared, P::cluster_nodes}},
                {P::job_script, P::partitions, P::submit_plugins}};
    case select_plugin_unsupported:
        return {Phase::submission,
                "the GPU option needs SelectType=select/cons_tres",
                {{R::select_plugin_unsupported, P::select_type}, {R::config_out_of_sync, P::config_files}}};
    case invalid_partition:
        return {Phase::submission,
                "the cluster has no partition of that name",
                {{R::request_unsatisfiable, P::cluster_nodes}},
                {P::job_script}};
    case gpu_required:
        return {Phase::submission,
                "the partition or QOS takes only jobs that ask for a GPU",
                {{R::gpu_not_requested, P::job_script}, {R::directive_ignored, P::script_bytes}},
                {P::qos_limits}};
    case over_partition_limit:
        return {Phase::submission,
                "the job is over a limit of its partition",
                {{R::partition_limit_exceeded, P::partitions}},
                {P::job_record, P::job_script}};
    case over_accounting_limit:
        return {Phase::waiting,
                "the job is outside a limit of its QOS or account",
                {{R::accounting_limit_exceeded, P::qos_limits}},
                {P::qos_limits, P::associations}};
    case access_denied:
        return {Phase::submission,
                "the user may not use that account, QOS, partition or reservation",
                {{R::job_not_permitted, P::associations}},
                {P::associations, P::partitions}};
    case job_waits_for_resources:
        return {Phase::waiting,
                "running jobs hold what the job needs, which need not be the GPUs",
                {{R::memory_strands_gpus, P::node_record}, {R::whole_node_taken, P::node_record}},
                {P::job_record}};
    case refused_by_site:
        return {Phase::submission,
                "these are not Slurm's words, so the site's own submit plugin refuses the job: do as it says",
                {},
                {P::job_script, P::submit_plugins}};
    case refused_without_reason:
        return {Phase::submission,
                "Slurm gives no reason, as when the site's own submit plugin refuses a job: do as any line above says",
                {},
                {P::submit_plugins}};
    case controller_unreachable:
        return {Phase::submission,
                "the command cannot reach the controller, whatever the job asks for",
                {},
                {P::controller_ping}};
    case other_refusal:
        return {Phase::submission,
                "Slurm refuses the job for a reason that gresly does not model, such as its account or QOS",
                {},
                {P::associations, P::partitions}};
    case step_refused:
        return {Phase::step,
                "the step asks for something that the job does not hold",
                {{R::step_exceeds_job, P::job_script}, {R::typed_untyped_mix, P::job_script}},
                {P::job_record}};
    case step_waits:
        return {Phase::step,
                "another step of the job holds the GPUs, CPUs or memory that this one needs",
                {{R::step_blocked, P::job_steps}},
                {P::job_script}};
    case binding_failed:
        return {Phase::step,
                "the binding names GPUs that the task's node does not have in this job",
                {{R::ranks_exceed_gpus, P::job_script}, {R::request_malformed, P::job_script}},
                {P::job_record}};
    case invalid_credential:
        return {Phase::step,
                "the node cannot read the job's credential, as when its GresTypes differs",
                {{R::config_out_of_sync, P::client_gres_types}},
                {P::node_files}};
    case time_limit_reached: return {Phase::step, "Slurm ended the job at its time limit", {}, {P::job_usage}};
    case out_of_host_memory:
        return {Phase::step,
                "the job used more of the node's memory than it asked for; this is not the GPU's memory",
                {},
                {P::job_usage}};
    case task_failed:
        return {Phase::step,
                "a task ended with an error; what it printed before says why",
                {},
                {P::job_output, P::job_usage}};
    case invalid_ordinal:
        return {Phase::program,
                "a process asked for a GPU number past those that it can see",
                {{R::task_binding_hides_gpus, P::job_script},
                 {R::ranks_exceed_gpus, P::job_script},
                 {R::task_binding_breaks_ipc, P::job_script},
                 {R::visible_devices_overridden, P::job_script},
                 {R::mig_multi_slice, P::rank_view}},
                {P::rank_view}};
    case too_few_gpus:
        return {Phase::program,
                "the program expects more GPUs than its process can see",
                {{R::task_binding_hides_gpus, P::job_script},
                 {R::ranks_exceed_gpus, P::job_script},
                 {R::mig_multi_slice, P::rank_view}},
                {P::rank_view}};
    case no_gpu_visible:
        return {Phase::program,
                "the process can see no GPU, or its framework was built without support for them",
                {{R::gpu_not_requested, P::job_script},
                 {R::directive_ignored, P::job_script},
                 {R::visible_devices_overridden, P::rank_view},
                 {R::vendor_env_conflict, P::device_variables},
                 {R::container_without_gpu, P::job_driver}},
                {P::job_record}};
    case no_driver:
        return {Phase::program,
                "the process finds no GPU driver, or one too old: it is on a node without GPUs or in a container",
                {{R::container_without_gpu, P::job_script},
                 {R::gpu_not_requested, P::job_script},
                 {R::directive_ignored, P::job_script},
                 {R::driver_too_old, P::job_driver}},
                {P::job_driver, P::job_record}};
    case duplicate_gpu:
        return {Phase::program,
                "two ranks of one communicator opened the same GPU",
                {{R::ranks_share_one_gpu, P::job_script},
                 {R::ranks_exceed_gpus, P::job_script},
                 {R::launcher_times_tasks, P::job_script}},
                {P::rank_view}};
    case device_busy:
        return {Phase::program,
                "the GPU is in exclusive mode and another process has it",
                {{R::ranks_share_one_gpu, P::gpu_processes},
                 {R::visible_devices_overridden, P::job_script},
                 {R::devices_not_constrained, P::confinement}}};
    case out_of_gpu_memory:
        return {Phase::program,
                "the GPU is full: the work is too large for it, or other processes are on it too",
                {{R::ranks_share_one_gpu, P::gpu_processes},
                 {R::visible_devices_overridden, P::job_script},
                 {R::devices_not_constrained, P::confinement}}};
    case peer_access_failed:
        return {Phase::program,
                "a rank cannot open the GPU of another rank on its node",
                {{R::task_binding_breaks_ipc, P::job_script}},
                {P::rank_view}};
    case address_in_use:
        return {Phase::program,
                "two processes on one node both tried to be the rendezvous host",
                {{R::launcher_times_tasks, P::job_script}, {R::node_rank_constant, P::job_script}},
                {P::job_steps}};
    case rendezvous_stalled:
        return {Phase::program,
                "fewer processes joined than the program expects, or they cannot reach each other",
                {{R::missing_srun, P::job_script},
                 {R::task_count_mismatch, P::job_script},
                 {R::node_rank_constant, P::job_script},
                 {R::rendezvous_unreachable, P::job_script}},
                {P::nccl_debug}};
    case task_count_mismatch:
        return {Phase::program,
                "Slurm started another number of tasks than the framework expects",
                {{R::task_count_mismatch, P::job_script}, {R::missing_srun, P::job_script}},
                {P::job_record}};
    case vendor_variables_conflict:
        return {Phase::program,
                "the runtime refuses this mix of ROCR_, HIP_ and CUDA_VISIBLE_DEVICES",
                {{R::vendor_env_conflict, P::device_variables}},
                {P::job_script}};
    case gpus_idle:
        return {Phase::program,
                "some of the job's GPUs do no work",
                {{R::ranks_share_one_gpu, P::job_script},
                 {R::task_count_mismatch, P::job_script},
                 {R::missing_srun, P::job_script}},
                {P::rank_view}};
    case foreign_gpus_visible:
        return {Phase::program,
                "a process can see GPUs that Slurm did not give it",
                {{R::devices_not_constrained, P::confinement}, {R::process_outside_job_cgroup, P::own_cgroup}}};
    case wrong_gpu_model:
        return {Phase::program,
                "the job runs on another model of GPU than it asked for",
                {{R::device_order_mismatch, P::node_gres_view}},
                {P::rank_view, P::job_record}};
    case container_hook_missing:
        return {
            Phase::program,
            "enroot cannot find nvidia-container-cli, with which it adds the driver, so the container does not start",
            {{R::container_without_gpu, P::container_hook}}};
    case rank_variable_unset:
        return {Phase::program,
                "the program needs a variable that a launcher such as torchrun sets, and srun does not",
                {{R::rank_variable_missing, P::job_script}}};
    case no_kernel_for_gpu:
        return {
            Phase::program, "the program was not built for this model of GPU", {{R::build_lacks_gpu, P::job_driver}}};
    case device_name_not_a_number:
        return {Phase::program,
                "the program reads CUDA_VISIBLE_DEVICES as numbers, and Slurm names a MIG instance there by its UUID",
                {{R::mig_name_not_a_number, P::device_variables}}};
    case build_without_gpus:
        return {Phase::program,
                "the framework was built for CPUs, or for the other vendor's GPUs",
                {{R::build_lacks_gpu, P::job_driver}}};
    case driver_too_old:
        return {Phase::program,
                "the program was built with a later CUDA than the node's driver supports",
                {{R::driver_too_old, P::job_driver}}};
    case container_too_old:
        return {Phase::program,
                "the host's GPU libraries, which the runtime puts into the container, need a later C library than the "
                "image has",
                {{R::container_too_old, P::job_script}}};
    case collective_timeout:
        return {Phase::program,
                "the ranks had started, and then one stalled or lost its network; its own output says which",
                {},
                {P::nccl_debug}};
    case fault_on_gpu:
        return {Phase::program,
                "the program has a GPU and fails on it, which is not Slurm's fault",
                {},
                {P::blocking_launches}};
    case driver_not_loaded:
        return {Phase::driver,
                "the GPU's kernel driver is not loaded, as after a kernel upgrade or on a node without GPUs",
                {{R::device_file_missing, P::node_cards}, {R::gpu_not_requested, P::job_script}},
                {P::job_driver}};
    case driver_mismatch:
        return {Phase::driver,
                "the loaded kernel driver and the driver's libraries are of different versions",
                {{R::driver_mismatch, P::node_driver}},
                {P::job_driver}};
    case gpu_lost:
        return {
            Phase::driver, "the driver can no longer reach a card", {{R::gpu_lost, P::kernel_log}}, {P::job_driver}};
    case xid:
        return {Phase::driver,
                "NVIDIA's driver logged an Xid that gresly does not know; NVIDIA's Xid catalogue has it",
                {},
                {P::job_driver}};
    case amd_card_failed:
        return {Phase::driver,
                "AMD's driver logged a grave error of a card",
                {{R::gpu_faulty, P::kernel_log}},
                {P::job_driver}};
    case card_error_in_job:
        return {Phase::driver,
                "the card that the program ran on had an uncorrectable error",
                {{R::gpu_faulty, P::kernel_log}},
                {P::job_driver}};
    case fabric_not_ready:
        return {Phase::driver,
                "CUDA cannot start because the NVSwitch fabric of the node is not set up",
                {{R::fabric_manager_down, P::kernel_log}},
                {P::job_driver}};
    case other_gpu_error:
        return {Phase::none,
                "this is an error about GPUs whose wording gresly does not know",
                {},
                {P::job_script, P::job_driver}};
    case other_error:
        return {Phase::none,
                "this error is not one that gresly knows, and it does not mention a GPU",
                {},
                {P::job_script, P::job_output}};
    case harmless: return {Phase::none, "the message looks alarming and does no harm"};
    }
    return {};
}

/// Keeps these causes, in this order.
void keep_causes(SymptomMeaning& meaning, std::initializer_list<RuleId> rules) {
    std::vector<Cause> kept;
    for (const RuleId rule : rules) {
        kept.push_back(*std::ranges::find(meaning.causes, rule, &Cause::rule));
    }
    meaning.causes = std::move(kept);
}

}  // namespace

const SymptomMeaning& meaning_of(SymptomKind kind) {
    static const std::vector<SymptomMeaning> table = [] {
        std::vector<SymptomMeaning> rows(symptom_kind_count);
        for (std::size_t index = 0; index < rows.size(); ++index) {
            rows[index] = row_of(static_cast<SymptomKind>(index));
        }
        return rows;
    }();
    return table.at(static_cast<std::size_t>(kind));
}

SymptomMeaning meaning_of(const Symptom& symptom) {
    using enum RuleId;
    SymptomMeaning meaning = meaning_of(symptom.kind);
    const SymptomFields& fields = symptom.fields;
    if (symptom.kind == SymptomKind::drained_by_gresly && !symptom.subject.empty()) {
        std::vector<Cause> named;
        for (const Rule& rule : all_rules()) {
            if (rule.name.starts_with(symptom.subject)) {
                named.push_back({rule.id, Probe::node_files});
            }
        }
        meaning.causes = named.empty() ? meaning.causes : named;
    } else if (symptom.kind == SymptomKind::gres_count_low && fields.found == 0) {
        meaning.text = "slurmd reported none of the GPUs that the node's Gres= promises, so the controller drains it";
        keep_causes(meaning, {gres_conf_misses_node, autodetect_unavailable, autodetect_type_mismatch, gpu_without_file,
                              config_out_of_sync, driver_mismatch});
    } else if (symptom.kind == SymptomKind::gres_count_low && fields.found) {
        meaning.text =
            "slurmd reported only some of the GPUs that the node's Gres= promises, so the controller drains it";
        keep_causes(meaning, {gpu_count_mismatch, gpu_lost, autodetect_type_mismatch, config_out_of_sync});
    } else if (symptom.kind == SymptomKind::invalid_gres && fields.refused_by == RefusedBy::controller) {
        meaning.text = "the controller does not know the resource, or has not been restarted since it was added";
        keep_causes(meaning, {grestypes_missing, node_gres_undeclared, request_malformed});
    } else if (symptom.kind == SymptomKind::invalid_gres && fields.refused_by == RefusedBy::command) {
        meaning.text = "the command itself refuses the request: its own host's slurm.conf lacks the resource, or the "
                       "GPU options do not fit together";
        keep_causes(meaning, {config_out_of_sync, grestypes_missing, request_malformed});
        meaning.causes.push_back({option_conflict, Probe::job_script});
    }
    return meaning;
}

}  // namespace gresly
