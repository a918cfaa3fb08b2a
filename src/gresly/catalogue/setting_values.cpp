#include "gresly/catalogue/setting_values.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

constexpr auto closed_keys = std::to_array<ClosedKey>({
    {"AccountingStorageType", "accounting_storage/", Daemons::slurmctld, "none slurmdbd mysql filetxt ctld_relay"},
    {"AcctGatherEnergyType", "acct_gather_energy/", Daemons::both,
     "none gpu ibmaem ipmi pm_counters rapl rsmi xcc cray_aries"},
    {"AuthType", "auth/", Daemons::both, "munge none slurm jwt"},
    {"BurstBufferType", "burst_buffer/", Daemons::slurmctld, "none datawarp lua generic"},
    {"CredType", "cred/", Daemons::both, "munge none slurm"},
    {"JobAcctGatherType", "jobacct_gather/", Daemons::both, "none linux cgroup"},
    {"JobCompType", "jobcomp/", Daemons::slurmctld, "none elasticsearch filetxt kafka lua mysql script",
     before(Series::v24_11)},
    {"JobContainerType", "job_container/", Daemons::slurmd, "none tmpfs cncu"},
    {"JobSubmitPlugins", "job_submit/", Daemons::slurmctld,
     "all_partitions defaults logging lua partition pbs require_timelimit throttle cray_aries"},
    {"NodeFeaturesPlugins", "node_features/", Daemons::slurmctld, "helpers knl_cray knl_generic"},
    {"PreemptType", "preempt/", Daemons::slurmctld, "none partition_prio qos"},
    {"PriorityType", "priority/", Daemons::slurmctld, "basic multifactor"},
    {"ProctrackType", "proctrack/", Daemons::slurmd, "cgroup linuxproc pgid cray_aries"},
    {"SchedulerType", "sched/", Daemons::slurmctld, "backfill builtin hold"},
    {"SwitchType", "switch/", Daemons::both, "none hpe_slingshot nvidia_imex cray_aries generic"},
    {"TaskPlugin", "task/", Daemons::slurmd, "none affinity cgroup cray_aries"},
    {"TopologyPlugin", "topology/", Daemons::both, "none default flat tree block ring torus3d 3d_torus hypercube"},
    {"AccountingStorageEnforce", "", Daemons::both, "all associations limits nojobs nosteps none qos safe wckeys 0 1 2",
     before(Series::v22_05)},
    {"DebugFlags", "", Daemons::both,
     "Accrue Agent AuditRPCs AuditTLS Backfill BackfillMap BurstBuffer CPU_Bind Cgroup ConMgr CpuFrequency DBD_Agent "
     "Data DB_Archive DB_Assoc DB_Event DB_Job DB_QOS DB_Query DB_Reservation DB_Resource DB_Step DB_TRES DB_Usage "
     "DB_WCKey Dependency Elasticsearch Energy ExtSensors Federation FrontEnd GLOB_SILENCE Gang Gres Hetjob "
     "JobAccountGather JobComp JobContainer License Metrics MPI NO_CONF_HASH Namespace Network NetworkRaw NodeFeatures "
     "Power PowerSave Priority Profile Protocol Reservation Route SACK Script SelectType Steps Switch TLS TRESNode "
     "Thread TimeCray TraceJobs Triggers WorkQueue"},
    {"EnforcePartLimits", "", Daemons::both, "ALL ANY NO YES TRUE FALSE UP DOWN 0 1 2"},
    {"PreemptMode", "", Daemons::both, "CANCEL CHECKPOINT CLUSTER GANG OFF ON PRIORITY REQUEUE SUSPEND WITHIN"},
    {"PrologFlags", "", Daemons::both, "Alloc Contain DeferBatch ForceRequeueOnFail NoHold RunInJob Serial X11"},
    {"SelectTypeParameters", "", Daemons::both,
     "CR_CPU CR_CPU_Memory CR_Core CR_Core_Memory CR_Memory CR_Socket CR_Socket_Memory CR_CORE_DEFAULT_DIST_BLOCK "
     "CR_LLN CR_NO_DIST_TOPO_BLOCK CR_ONE_TASK_PER_CORE CR_Pack_Nodes ENFORCE_BINDING_GRES LL_SHARED_GRES "
     "MULTIPLE_SHARING_GRES_PJ ONE_TASK_PER_SHARING_GRES OTHER_CONS_RES OTHER_CONS_TRES"},
    {"TaskPluginParam", "", Daemons::both,
     "Autobind Boards Cores Cpusets None OOMKillStep Sched SlurmdOffSpec SlurmdSpecOverride Sockets Threads Verbose"},
});

/// A word that only some releases have. Removed flags are among the parser's retired settings.
struct PassingWord {
    /// Empty: of any key.
    std::string_view key;
    std::string_view word;
    SeriesSet known_on;
    std::string_view remedy = "remove it";
};

constexpr auto passing_words = std::to_array<PassingWord>({
    {"", "cray_aries", before(Series::v24_05)},
    {"AcctGatherEnergyType", "gpu", since(Series::v21_08)},
    {"AuthType", "slurm", since(Series::v23_11)},
    {"BurstBufferType", "generic", before(Series::v22_05), "write burst_buffer/lua, or remove it"},
    {"BurstBufferType", "lua", since(Series::v21_08)},
    {"CredType", "slurm", since(Series::v23_11)},
    {"JobContainerType", "cncu", before(Series::v24_05)},
    {"NodeFeaturesPlugins", "helpers", since(Series::v21_08)},
    {"NodeFeaturesPlugins", "knl_cray", before(Series::v24_05)},
    {"NodeFeaturesPlugins", "knl_generic", before(Series::v26_05)},
    {"PrologFlags", "RunInJob", since(Series::v23_02)},
    {"SchedulerType", "hold", before(Series::v22_05),
     "write sched/backfill, and hold jobs with a partition that is DOWN"},
    {"SwitchType", "generic", before(Series::v20_11)},
    {"SwitchType", "nvidia_imex", since(Series::v24_05)},
    {"TopologyPlugin", "3d_torus", before(Series::v26_05), "describe the torus in topology.yaml, for topology/torus3d"},
    {"TopologyPlugin", "block", since(Series::v23_11)},
    {"TopologyPlugin", "default", since(Series::v23_11)},
    {"TopologyPlugin", "flat", since(Series::v25_05)},
    {"TopologyPlugin", "hypercube", before(Series::v24_11), "write topology/tree, or remove it"},
    {"TopologyPlugin", "ring", since(Series::v26_05)},
    {"TopologyPlugin", "torus3d", since(Series::v26_05)},
});

}  // namespace

std::vector<SettingWord> words_of_setting(std::string_view key, std::string_view value) {
    const auto* const closed =
        std::ranges::find_if(closed_keys, [&](const ClosedKey& each) { return equal_ignoring_case(each.key, key); });
    if (closed == closed_keys.end()) {
        return {};
    }
    const std::vector<std::string_view> known = split_words(closed->words);
    std::vector<SettingWord> words;
    for (const std::string_view item : split(value, ',')) {
        const bool has_prefix = starts_with_ignoring_case(item, closed->prefix);
        SettingWord word{.key = closed, .text = item.substr(has_prefix ? closed->prefix.size() : 0)};
        word.text = word.text.substr(0, word.text.find('='));
        const auto is_it = [&](std::string_view each) { return equal_ignoring_case(each, word.text); };
        const auto* const passing = std::ranges::find_if(passing_words, [&](const PassingWord& each) {
            return (each.key.empty() || each.key == closed->key) && is_it(each.word);
        });
        if (std::ranges::none_of(known, is_it)) {
            word.remedy = nearest_word(word.text, known).value_or("");
        } else if (has_prefix || closed->key == "TaskPlugin" || closed->key == "JobSubmitPlugins") {
            word.known_on = passing == passing_words.end() ? every_series : passing->known_on;
            word.remedy = passing == passing_words.end() ? "" : passing->remedy;
        }
        if (!word.text.empty()) {
            words.push_back(word);
        }
    }
    return words;
}

}  // namespace gresly
