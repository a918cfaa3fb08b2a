#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/read/logs/catalogue.hpp"
#include "gresly/read/logs/messages.hpp"

#include <algorithm>
#include <array>
#include <deque>

namespace gresly {
namespace {

struct AdviceRow {
    SymptomKind kind;
    std::string_view meaning;
    /// Separated by spaces.
    std::string_view candidates;
    std::string_view needs;
};

using enum SymptomKind;

constexpr std::string_view node_files = "gresly collect -w NODE DIR";
constexpr std::string_view node_view = "ssh NODE sudo slurmd -G";
constexpr std::string_view cluster_view = "sinfo -N -o '%N %P %T %c %m %G'";
constexpr std::string_view job_script = "scontrol write batch_script JOBID -";
constexpr std::string_view job_view = "scontrol -d show job JOBID";
constexpr std::string_view rank_view = "srun -l sh -c 'echo $CUDA_VISIBLE_DEVICES; nvidia-smi -L'";

constexpr auto advice_rows = std::to_array<AdviceRow>({
    {config_refused, "Slurm cannot read one of its configuration files, so the daemon or command stops",
     "gres-conf-invalid removed-option grestypes-missing", "tail -n +1 /etc/slurm/*.conf"},
    {option_removed, "the configuration has a setting that this release of Slurm no longer accepts", "removed-option",
     "tail -n +1 /etc/slurm/*.conf"},
    {key_repeated, "a key stands twice on a line or in a file, and Slurm keeps only the later value", "key-repeated",
     "tail -n +1 /etc/slurm/*.conf"},
    {configs_differ, "the node and the controller have read different copies of slurm.conf", "config-out-of-sync",
     node_files},
    {daemon_failed, "the daemon stopped as it started; its own log says why",
     "device-file-missing gres-conf-invalid autodetect-unavailable removed-option", "slurmd -D -vv"},
    {registration_refused, "the node reported less, or other, resources than slurm.conf promises",
     "gpu-count-mismatch gres-conf-misses-node core-affinity-invalid", "scontrol show node NODE"},
    {gres_count_low, "slurmd reported fewer GPUs than the node's Gres= promises, so the controller drains the node",
     "gres-conf-misses-node autodetect-unavailable autodetect-type-mismatch gpu-count-mismatch gpu-without-file "
     "gpu-lost config-out-of-sync driver-mismatch",
     node_view},
    {gres_count_changed, "the node reported another number of GPUs than it did before",
     "gpu-count-mismatch gpu-lost config-out-of-sync", "ssh NODE nvidia-smi -L"},
    {gres_extra_ignored, "gres.conf lists GPUs that the node's Gres= does not, and slurmd drops them",
     "node-gres-undeclared gpu-count-mismatch autodetect-type-mismatch", "scontrol show node NODE"},
    {gres_without_file, "a GPU of the node's Gres= got no device file from gres.conf or autodetection, and is dropped",
     "gpu-without-file gres-conf-misses-node autodetect-unavailable", "cat /etc/slurm/gres.conf"},
    {gres_record_invalid, "slurmd refuses a line of gres.conf", "gres-conf-invalid grestypes-missing",
     "cat /etc/slurm/gres.conf"},
    {gres_cores_invalid, "a GPU's cores do not fit the cores or sockets that Slurm counts on the node",
     "core-affinity-invalid", "ssh NODE slurmd -C"},
    {gres_links_invalid, "a GPU's links name more or fewer GPUs than the node registers",
     "gpu-count-mismatch gres-conf-invalid", node_view},
    {detected_gpus_ignored, "autodetection found GPUs that the node's Gres= does not ask for, so no job can use them",
     "node-gres-undeclared autodetect-type-mismatch gpu-count-mismatch", "scontrol show node NODE"},
    {detection_mismatch, "a configured GPU matches none that autodetection found, and is dropped",
     "autodetect-type-mismatch gpu-count-mismatch gpu-lost", node_view},
    {detection_unavailable, "AutoDetect is set, but slurmd cannot use the vendor's library",
     "autodetect-unavailable autodetect-wrong-vendor", "lspci -nn | grep -E '030[02]|0380|1200'"},
    {device_file_missing, "a device file that gres.conf names does not exist, so slurmd stops",
     "device-file-missing gpu-lost gpu-count-mismatch", "ls -l /dev/nvidia*; nvidia-smi -L"},
    {shared_gres_invalid, "the shard or mps lines do not fit slurm.conf or the node's GPUs",
     "shard-misconfigured mps-misconfigured", "cat /etc/slurm/gres.conf"},
    {node_too_small, "the node has fewer CPUs or less memory than slurm.conf says, so it drains with its GPUs",
     "node-too-small", "ssh NODE slurmd -C"},
    {node_without_gres, "the controller knows of no GPUs on the node", "node-gres-undeclared grestypes-missing",
     "scontrol show node NODE"},
    {nodes_unavailable, "the nodes that could run the job are down, drained or reserved",
     "gpu-count-mismatch device-file-missing gres-conf-misses-node gpu-lost", "sinfo -R -o '%N %E'"},

    {invalid_gres, "the submit host or the controller does not know the resource, or cannot read the request",
     "grestypes-missing config-out-of-sync request-malformed node-gres-undeclared",
     "grep -i GresTypes /etc/slurm/slurm.conf /run/slurm/conf/slurm.conf"},
    {typed_and_untyped, "the job asks for GPUs both with and without a type", "typed-untyped-mix", "cat JOB_SCRIPT"},
    {inconsistent_request, "the job's counts of GPUs, tasks and nodes cannot all hold", "option-conflict",
     "cat JOB_SCRIPT"},
    {options_conflict, "two options, or an option and an inherited variable, exclude each other", "option-conflict",
     "cat JOB_SCRIPT"},
    {invalid_option, "the command does not know an option, or cannot read its value", "request-malformed",
     "cat -A JOB_SCRIPT"},
    {script_refused, "sbatch cannot read the script's header", "request-malformed directive-ignored",
     "cat -A JOB_SCRIPT"},
    {configuration_unavailable, "no node of the partition could run the job, even if it were idle",
     "request-unsatisfiable node-gres-undeclared", cluster_view},
    {select_plugin_unsupported, "the GPU option needs SelectType=select/cons_tres",
     "select-plugin-unsupported config-out-of-sync", "scontrol show config | grep SelectType"},
    {invalid_partition, "the cluster has no partition of that name", "request-unsatisfiable", cluster_view},
    {gpu_required, "the partition or QOS takes only jobs that ask for a GPU", "gpu-not-requested directive-ignored",
     "cat JOB_SCRIPT"},
    {over_partition_limit, "the job is over a limit of its partition", "partition-limit-exceeded",
     "scontrol show partition"},
    {over_accounting_limit, "the job is outside a limit of its QOS or account, which gresly does not model", "",
     "sacctmgr show qos format=name,mintres,maxtres,maxtrespu,grptres"},
    {job_waits_for_resources, "running jobs hold what the job needs, which need not be the GPUs",
     "memory-strands-gpus whole-node-taken", "scontrol -d show node NODE"},

    {step_refused, "the step asks for something that the job does not hold", "step-exceeds-job typed-untyped-mix",
     job_view},
    {step_waits, "another step of the job holds the GPUs, CPUs or memory that this one needs", "step-blocked",
     "scontrol show step JOBID"},
    {binding_failed, "the binding names GPUs that the task's node does not have in this job",
     "ranks-exceed-gpus request-malformed", job_view},
    {invalid_credential, "the node cannot read the job's credential, as when its GresTypes differs",
     "config-out-of-sync", node_files},

    {invalid_ordinal, "a process asked for a GPU number past those that it can see",
     "task-binding-hides-gpus ranks-exceed-gpus task-binding-breaks-ipc visible-devices-overridden mig-multi-slice",
     rank_view},
    {too_few_gpus, "the program expects more GPUs than its process can see",
     "task-binding-hides-gpus ranks-exceed-gpus mig-multi-slice", rank_view},
    {no_gpu_visible, "the process can see no GPU, or its framework was built without support for them",
     "gpu-not-requested directive-ignored visible-devices-overridden vendor-env-conflict container-without-gpu",
     job_view},
    {no_driver, "the process finds no GPU driver, or one too old: it is on a node without GPUs or in a container",
     "container-without-gpu gpu-not-requested directive-ignored", "srun sh -c 'hostname; nvidia-smi'"},
    {duplicate_gpu, "two ranks of one communicator opened the same GPU",
     "ranks-share-one-gpu ranks-exceed-gpus launcher-times-tasks", rank_view},
    {device_busy, "the GPU is in exclusive mode and another process has it",
     "ranks-share-one-gpu visible-devices-overridden devices-not-constrained", "nvidia-smi"},
    {out_of_gpu_memory, "the GPU is full: the work is too large for it, or other processes are on it too",
     "ranks-share-one-gpu visible-devices-overridden devices-not-constrained", "nvidia-smi"},
    {peer_access_failed, "a rank cannot open the GPU of another rank on its node", "task-binding-breaks-ipc",
     rank_view},
    {address_in_use, "two processes on one node both tried to be the rendezvous host",
     "launcher-times-tasks node-rank-constant", job_script},
    {rendezvous_stalled, "fewer processes joined than the program expects, or they cannot reach each other",
     "missing-srun task-count-mismatch node-rank-constant", job_script},
    {task_count_mismatch, "Slurm started another number of tasks than the framework expects",
     "task-count-mismatch missing-srun", job_script},
    {vendor_variables_conflict, "the runtime refuses this mix of ROCR_, HIP_ and CUDA_VISIBLE_DEVICES",
     "vendor-env-conflict", "srun sh -c 'env | grep VISIBLE_DEVICES'"},
    {gpus_idle, "some of the job's GPUs do no work", "ranks-share-one-gpu task-count-mismatch missing-srun",
     job_script},
    {foreign_gpus_visible, "a process can see GPUs that Slurm did not give it",
     "devices-not-constrained process-outside-job-cgroup", "cat /proc/self/cgroup"},
    {wrong_gpu_model, "the job runs on another model of GPU than it asked for", "device-order-mismatch", node_view},

    {driver_not_loaded, "the GPU's kernel driver is not loaded, as after a kernel upgrade or on a node without GPUs",
     "device-file-missing gpu-not-requested", "lspci -k -d 10de:"},
    {driver_mismatch, "the loaded kernel driver and the driver's libraries are of different versions",
     "driver-mismatch", "cat /proc/driver/nvidia/version"},
    {gpu_lost, "the driver can no longer reach a card", "gpu-lost", "dmesg | grep NVRM"},
    {harmless, "the message looks alarming and does no harm", "", ""},
    {other_gpu_error, "this is an error about GPUs whose wording gresly does not know", "", "nvidia-smi"},
});

/// A wording of a symptom that rules some of its causes out.
struct NarrowerRow {
    std::string_view pattern;
    AdviceRow advice;
};

constexpr auto narrower_rows = std::to_array<NarrowerRow>({
    {R"(\(0 (?:<|&lt;)|found:0 )",
     {gres_count_low, "slurmd reported none of the GPUs that the node's Gres= promises, so the controller drains it",
      "gres-conf-misses-node autodetect-unavailable autodetect-type-mismatch gpu-without-file config-out-of-sync "
      "driver-mismatch",
      node_view}},
    {R"(\(\d+ (?:<|&lt;)|found:\d)",
     {gres_count_low,
      "slurmd reported only some of the GPUs that the node's Gres= promises, so the controller drains it",
      "gpu-count-mismatch gpu-lost autodetect-type-mismatch config-out-of-sync", node_view}},
    {"(?:submission failed|allocate resources|allocation failure|submit/allocate failed): Invalid",
     {invalid_gres, "the controller does not know the resource, or has not been restarted since it was added",
      "grestypes-missing node-gres-undeclared request-malformed",
      "scontrol show config | grep GresTypes; sinfo -o %G"}},
    {"(?:sbatch|srun|salloc): error: Invalid",
     {invalid_gres,
      "the command itself refuses the request: its own host's slurm.conf lacks the resource, or the GPU "
      "options do not fit together",
      "config-out-of-sync grestypes-missing request-malformed option-conflict",
      "grep -i GresTypes /etc/slurm/slurm.conf /run/slurm/conf/slurm.conf"}},
    {"(?:submission failed|allocate resources|submit/allocate failed): Unspecified error",
     {other_gpu_error,
      "Slurm gives no reason, as when the site's own submit plugin refuses a job: do as any line above says", "",
      "scontrol show config | grep JobSubmitPlugins"}},
    {"(?:submission failed|allocate resources|submit/allocate failed): Unable to contact",
     {other_gpu_error, "the command cannot reach the controller, whatever the job asks for", "", "scontrol ping"}},
    {"(?:submission failed|allocate resources|submit/allocate failed): ",
     {other_gpu_error, "Slurm refuses the job for a reason that gresly does not model, such as its account or QOS", "",
      "sacctmgr show assoc user=$USER format=account,partition,qos"}},
    {later_gpu_option_pattern,
     {invalid_option, "the command is from a Slurm before 19.05, which added the option", "option-unreadable",
      "sbatch --version"}},
    {"(?:sbatch|salloc): error: ",
     {other_gpu_error, "these are not Slurm's words, so the site's own submit plugin refuses the job: do as it says",
      "", "cat JOB_SCRIPT"}},
    {"not found: nvidia-container-cli",
     {other_gpu_error, "enroot cannot find the tool with which it adds the driver to a container",
      "container-without-gpu", "srun sh -c 'command -v nvidia-container-cli'"}},
    {"no supported devices found for platform",
     {other_gpu_error, "JAX cannot open the GPU that it picked: the task does not see it, or it is full or taken",
      "task-binding-hides-gpus ranks-exceed-gpus ranks-share-one-gpu", rank_view}},
    {"collective operation timeout",
     {other_gpu_error, "the ranks had started, and then one stalled or lost its network; its own output says which", "",
      "NCCL_DEBUG=INFO srun -l PROGRAM"}},
    {"illegal memory access|illegal instruction|device-side assert|misaligned address|no kernel image",
     {other_gpu_error, "the program has a GPU and fails on it, which is no fault of Slurm's", "",
      "CUDA_LAUNCH_BLOCKING=1 PROGRAM"}},
});

const std::deque<Pattern>& narrower_patterns() {
    static const std::deque<Pattern> patterns = [] {
        std::deque<Pattern> all;
        for (const NarrowerRow& row : narrower_rows) {
            all.emplace_back(row.pattern);
        }
        return all;
    }();
    return patterns;
}

const AdviceRow& row_for(SymptomKind kind, std::string_view message) {
    for (std::size_t index = 0; index < narrower_rows.size(); ++index) {
        if (narrower_rows[index].advice.kind == kind && narrower_patterns()[index].occurs_in(message)) {
            return narrower_rows[index].advice;
        }
    }
    const auto* const found = std::ranges::find(advice_rows, kind, &AdviceRow::kind);
    return found == advice_rows.end() ? advice_rows.back() : *found;
}

}  // namespace

SymptomAdvice advice_for(const Symptom& symptom, std::string_view message) {
    const AdviceRow& row = row_for(symptom.kind, message);
    // The name comes from a log, and goes into a command that people will copy.
    const std::string node = symptom.nodes.empty() ? "NODE" : shell_quoted(symptom.nodes.front());
    return {row.meaning, split_words(row.candidates), replace_all(row.needs, "NODE", node)};
}

}  // namespace gresly
