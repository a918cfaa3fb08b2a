#include "gresly/read/config/key_table.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>
#include <array>

// tests/conformance/config-keys.tsv is the source of this table, and a test compares the two.
namespace gresly {
namespace {

using enum KeyScope;
using enum Series;

/// The keys that every release knows.
struct LastingKeys {
    KeyScope scope;
    std::string_view names;
};

constexpr std::array lasting_keys{
    LastingKeys{cgroup_conf, "AllowedDevicesFile AllowedRAMSpace AllowedSwapSpace CgroupMountpoint ConstrainCores "
                             "ConstrainDevices ConstrainRAMSpace ConstrainSwapSpace MaxRAMPercent MaxSwapPercent "
                             "MemoryLimitEnforcement MemoryLimitThreshold MemorySwappiness MinRAMSpace"},
    LastingKeys{gres_conf, "AutoDetect Cores Count CPUs File Files Link Links Name NodeName Type"},
    LastingKeys{slurm_conf,
                "AccountingStorageBackupHost AccountingStorageEnforce AccountingStorageHost AccountingStoragePass "
                "AccountingStoragePort AccountingStorageTRES AccountingStorageType AccountingStoreJobComment "
                "AcctGatherEnergyType AcctGatherFilesystemType AcctGatherInfinibandType AcctGatherInterconnectType "
                "AcctGatherNodeFreq AcctGatherProfileType AllowSpecResourcesUsage AuthAltTypes AuthInfo AuthType "
                "BackupAddr BackupController BatchStartTimeout BurstBufferParameters BurstBufferType "
                "CliFilterPlugins ClusterName CommunicationParameters CompleteWait ControlAddr ControlMachine "
                "CpuFreqDef CpuFreqGovernors CredType CryptoType DebugFlags DefCPUPerGPU DefMemPerCPU DefMemPerGPU "
                "DefMemPerNode DisableRootJobs DownNodes EioTimeout EnforcePartLimits Epilog EpilogMsgTime "
                "EpilogSlurmctld FairShareDampeningFactor FastSchedule FederationParameters FirstJobId GpuFreqDef "
                "GresTypes GroupUpdateForce GroupUpdateTime HealthCheckInterval HealthCheckNodeState "
                "HealthCheckProgram InactiveLimit JobAcctGatherFrequency JobAcctGatherParams JobAcctGatherType "
                "JobCompHost JobCompLoc JobCompPass JobCompPort JobCompType JobCompUser JobContainerType "
                "JobFileAppend JobRequeue JobSubmitPlugins KeepAliveTime KillOnBadExit KillWait LaunchParameters "
                "LaunchType Licenses LogTimeFormat MailDomain MailProg MaxArraySize MaxJobCount MaxJobId "
                "MaxMemPerCPU MaxMemPerNode MaxStepCount MaxTasksPerNode MCSParameters MCSPlugin MessageTimeout "
                "MinJobAge MpiDefault MpiParams NodeFeaturesPlugins NodeName OverTimeLimit PartitionName PluginDir "
                "PlugStackConfig PreemptExemptTime PreemptMode PreemptType PriorityCalcPeriod PriorityDecayHalfLife "
                "PriorityFavorSmall PriorityFlags PriorityMaxAge PriorityParameters PrioritySiteFactorParameters "
                "PrioritySiteFactorPlugin PriorityType PriorityUsageResetPeriod PriorityWeightAge "
                "PriorityWeightAssoc PriorityWeightFairshare PriorityWeightJobSize PriorityWeightPartition "
                "PriorityWeightQOS PriorityWeightTRES PrivateData ProctrackType Prolog PrologEpilogTimeout "
                "PrologFlags PrologSlurmctld PropagatePrioProcess PropagateResourceLimits "
                "PropagateResourceLimitsExcept RebootProgram ReconfigFlags RequeueExit RequeueExitHold "
                "ResumeFailProgram ResumeProgram ResumeRate ResumeTimeout ResvEpilog ResvOverRun ResvProlog "
                "ReturnToService RoutePlugin SallocDefaultCommand SbcastParameters SchedulerParameters "
                "SchedulerTimeSlice SchedulerType SelectType SelectTypeParameters SlurmctldAddr SlurmctldDebug "
                "SlurmctldHost SlurmctldLogFile SlurmctldParameters SlurmctldPidFile SlurmctldPort "
                "SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg SlurmctldSyslogDebug SlurmctldTimeout SlurmdDebug "
                "SlurmdLogFile SlurmdParameters SlurmdPidFile SlurmdPort SlurmdSpoolDir SlurmdSyslogDebug "
                "SlurmdTimeout SlurmdUser SlurmSchedLogFile SlurmSchedLogLevel SlurmUser SrunEpilog SrunPortRange "
                "SrunProlog StateSaveLocation SuspendExcNodes SuspendExcParts SuspendProgram SuspendRate "
                "SuspendTime SuspendTimeout SwitchType TaskEpilog TaskPlugin TaskPluginParam TaskProlog TCPTimeout "
                "TmpFS TopologyParam TopologyPlugin TrackWCKey TreeWidth UnkillableStepProgram "
                "UnkillableStepTimeout UsePAM VSizeFactor WaitTime X11Parameters"},
    LastingKeys{down_nodes, "Reason State"},
    LastingKeys{node, "Boards CoreSpecCount CoresPerSocket CpuBind CPUs CPUSpecList Feature Features Gres MemSpecLimit "
                      "NodeAddr NodeHostname Port Procs RealMemory Reason Sockets SocketsPerBoard State ThreadsPerCore "
                      "TmpDisk TRESWeights Weight"},
    LastingKeys{partition,
                "AllocNodes AllowAccounts AllowGroups AllowQos Alternate CpuBind Default DefaultTime DefCPUPerGPU "
                "DefMemPerCPU DefMemPerGPU DefMemPerNode DenyAccounts DenyQos DisableRootJobs ExclusiveUser "
                "GraceTime Hidden LLN MaxCPUsPerNode MaxMemPerCPU MaxMemPerNode MaxNodes MaxTime MinNodes Nodes "
                "OverSubscribe OverTimeLimit PreemptMode Priority PriorityJobFactor PriorityTier QOS ReqResv "
                "RootOnly SelectTypeParameters Shared State TRESBillingWeights"},
};

constexpr std::array changing_keys{
    Key{cgroup_conf, "AllowedKmemSpace", before(v23_11)},
    Key{cgroup_conf, "CgroupAutomount", every_series, since(v23_11)},
    Key{cgroup_conf, "CgroupJobIdPaths", since(v26_05)},
    Key{cgroup_conf, "CgroupPlugin", since(v21_08)},
    Key{cgroup_conf, "CgroupReleaseAgentDir", before(v25_11)},
    Key{cgroup_conf, "CgroupSlice", since(v25_11)},
    Key{cgroup_conf, "ConstrainKmemSpace", before(v23_11)},
    Key{cgroup_conf, "EnableControllers", since(v23_02)},
    Key{cgroup_conf, "EnableExtraControllers", since(v25_05)},
    Key{cgroup_conf, "IgnoreSystemd", since(v22_05)},
    Key{cgroup_conf, "IgnoreSystemdOnFailure", since(v22_05)},
    Key{cgroup_conf, "MaxKmemPercent", before(v23_11)},
    Key{cgroup_conf, "MinKmemSpace", before(v23_11)},
    Key{cgroup_conf, "RootOwnedCgroups", only(v23_02)},
    Key{cgroup_conf, "SignalChildrenProcesses", since(v23_11)},
    Key{cgroup_conf, "SystemdTimeout", since(v24_05)},
    Key{cgroup_conf, "TaskAffinity", before(v22_05)},
    Key{gres_conf, "Flags", since(v20_02)},
    Key{gres_conf, "MultipleFiles", since(v20_11)},
    Key{slurm_conf, "AccountingStorageExternalHost", since(v20_02)},
    Key{slurm_conf, "AccountingStorageLoc", before(v25_11)},
    Key{slurm_conf, "AccountingStorageParameters", since(v20_11)},
    Key{slurm_conf, "AccountingStorageUser", every_series, since(v25_11)},
    Key{slurm_conf, "AccountingStoreFlags", since(v21_08)},
    Key{slurm_conf, "AuthAltParameters", since(v20_11)},
    Key{slurm_conf, "BcastExclude", since(v21_08)},
    Key{slurm_conf, "BcastParameters", since(v21_08)},
    Key{slurm_conf, "CacheGroups", before(v21_08)},
    Key{slurm_conf, "CertgenParameters", since(v25_05)},
    Key{slurm_conf, "CertgenType", since(v25_05)},
    Key{slurm_conf, "CertmgrParameters", since(v24_11)},
    Key{slurm_conf, "CertmgrType", since(v24_11)},
    Key{slurm_conf, "CheckpointType", before(v21_08)},
    Key{slurm_conf, "ChosLoc", before(v20_11)},
    Key{slurm_conf, "CliFilterParameters", since(v25_11)},
    Key{slurm_conf, "CoreSpecPlugin", every_series, since(v24_05)},
    Key{slurm_conf, "DataParserParameters", since(v24_11)},
    Key{slurm_conf, "DefaultStorageHost", before(v21_08)},
    Key{slurm_conf, "DefaultStorageLoc", before(v21_08)},
    Key{slurm_conf, "DefaultStoragePass", before(v21_08)},
    Key{slurm_conf, "DefaultStoragePort", before(v21_08)},
    Key{slurm_conf, "DefaultStorageType", before(v21_08)},
    Key{slurm_conf, "DefaultStorageUser", before(v21_08)},
    Key{slurm_conf, "DependencyParameters", since(v20_02)},
    Key{slurm_conf, "EpilogTimeout", since(v25_05)},
    Key{slurm_conf, "ExtSensorsFreq", every_series, since(v23_11)},
    Key{slurm_conf, "ExtSensorsType", every_series, since(v23_11)},
    Key{slurm_conf, "FrontendName", before(v25_05)},
    Key{slurm_conf, "GetEnvTimeout", every_series, since(v25_05)},
    Key{slurm_conf, "HashPlugin", since(v24_05)},
    Key{slurm_conf, "HealthCheckTimeout", since(v26_05)},
    Key{slurm_conf, "HttpParserType", since(v25_11)},
    Key{slurm_conf, "InteractiveStepOptions", since(v20_11)},
    Key{slurm_conf, "JobCheckpointDir", before(v21_08)},
    Key{slurm_conf, "JobCompParams", since(v20_02)},
    Key{slurm_conf, "JobCompPassScript", since(v25_11)},
    Key{slurm_conf, "JobCredentialPrivateKey", every_series, since(v23_11)},
    Key{slurm_conf, "JobCredentialPublicCertificate", every_series, since(v23_11)},
    Key{slurm_conf, "Layouts", before(v20_11)},
    Key{slurm_conf, "LicenseParameters", since(v26_05)},
    Key{slurm_conf, "MaxBatchRequeue", since(v23_02)},
    Key{slurm_conf, "MaxDBDMsgs", since(v20_02)},
    Key{slurm_conf, "MaxNodeCount", since(v22_05)},
    Key{slurm_conf, "MemLimitEnforce", before(v21_08)},
    Key{slurm_conf, "MetricsAuthUsers", since(v26_05)},
    Key{slurm_conf, "MetricsParameters", since(v26_05)},
    Key{slurm_conf, "MetricsType", since(v25_11)},
    Key{slurm_conf, "MsgAggregationParams", before(v20_11)},
    Key{slurm_conf, "NamespaceType", since(v25_11)},
    Key{slurm_conf, "NodeSet", since(v20_02)},
    Key{slurm_conf, "PowerAction", since(v26_05)},
    Key{slurm_conf, "PowerParameters", every_series, since(v24_05)},
    Key{slurm_conf, "PowerPlugin", every_series, since(v24_05)},
    Key{slurm_conf, "PreemptParameters", since(v23_02)},
    Key{slurm_conf, "PrEpParameters", since(v20_02)},
    Key{slurm_conf, "PrEpPlugins", since(v20_02)},
    Key{slurm_conf, "PrologTimeout", since(v25_05)},
    Key{slurm_conf, "SchedulerAuth", before(v24_05), before(v24_05)},
    Key{slurm_conf, "SchedulerPort", before(v21_08)},
    Key{slurm_conf, "SchedulerRootFilter", before(v21_08)},
    Key{slurm_conf, "ScronParameters", since(v20_11)},
    Key{slurm_conf, "SlurmctldHttpAuthParameters", since(v26_05)},
    Key{slurm_conf, "SlurmctldPlugstack", before(v23_02)},
    Key{slurm_conf, "SlurmdHttpAuthParameters", since(v26_05)},
    Key{slurm_conf, "SuspendExcStates", since(v23_02)},
    Key{slurm_conf, "SwitchParameters", since(v21_08)},
    Key{slurm_conf, "TLSParameters", since(v24_05)},
    Key{slurm_conf, "TLSType", since(v24_05)},
    Key{slurm_conf, "UrlParserType", since(v25_11)},
    Key{node, "BcastAddr", since(v20_02)},
    Key{node, "GresConf", since(v25_11)},
    Key{node, "Parameters", since(v25_11)},
    Key{node, "RestrictedCoresPerGPU", since(v24_05)},
    Key{node, "SuspendTime", since(v26_05)},
    Key{node, "Topology", since(v25_05)},
    Key{node_set, "Feature", since(v20_02)},
    Key{node_set, "Nodes", since(v20_02)},
    Key{partition, "Exclusive", since(v26_05)},
    Key{partition, "ExclusiveTopo", since(v24_05)},
    Key{partition, "MaxCPUsPerSocket", since(v23_02)},
    Key{partition, "PowerDownOnIdle", since(v23_02)},
    Key{partition, "ResumeTimeout", since(v21_08)},
    Key{partition, "SuspendTime", since(v21_08)},
    Key{partition, "SuspendTimeout", since(v21_08)},
    Key{partition, "Topology", since(v25_05)},
};

struct KeysOfForm {
    KeyScope scope;
    ValueForm form;
    std::string_view names;
};

constexpr std::array value_forms{
    KeysOfForm{slurm_conf, ValueForm::number,
               "AccountingStoragePort AcctGatherNodeFreq BatchStartTimeout CompleteWait DefCPUPerGPU DefMemPerCPU "
               "DefMemPerGPU DefMemPerNode EioTimeout EpilogMsgTime EpilogTimeout FairShareDampeningFactor "
               "FirstJobId GroupUpdateForce GroupUpdateTime HealthCheckInterval HealthCheckTimeout InactiveLimit "
               "JobCompPort JobFileAppend JobRequeue KeepAliveTime KillOnBadExit KillWait MaxArraySize "
               "MaxBatchRequeue MaxDBDMsgs MaxJobCount MaxJobId MaxMemPerCPU MaxMemPerNode MaxNodeCount "
               "MaxStepCount MaxTasksPerNode MessageTimeout MinJobAge OverTimeLimit PriorityWeightAge "
               "PriorityWeightAssoc PriorityWeightFairshare PriorityWeightJobSize PriorityWeightPartition "
               "PriorityWeightQOS PrologEpilogTimeout PrologTimeout PropagatePrioProcess ResumeRate ResumeTimeout "
               "ResvOverRun ReturnToService SchedulerTimeSlice SlurmctldTimeout SlurmdPort SlurmdTimeout "
               "SlurmSchedLogLevel SuspendRate SuspendTimeout TCPTimeout TreeWidth UnkillableStepTimeout "
               "VSizeFactor WaitTime"},
    KeysOfForm{slurm_conf, ValueForm::boolean,
               "AllowSpecResourcesUsage DisableRootJobs PriorityFavorSmall TrackWCKey UsePAM"},
    KeysOfForm{slurm_conf, ValueForm::tres_list, "AccountingStorageTRES"},
    KeysOfForm{node, ValueForm::number,
               "Boards CoreSpecCount CoresPerSocket CPUs MemSpecLimit Procs RealMemory RestrictedCoresPerGPU "
               "Sockets SocketsPerBoard ThreadsPerCore TmpDisk Weight"},
    KeysOfForm{node, ValueForm::node_state, "State"},
    KeysOfForm{partition, ValueForm::number,
               "DefCPUPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode GraceTime MaxCPUsPerNode MaxCPUsPerSocket "
               "MaxMemPerCPU MaxMemPerNode MaxNodes MinNodes Priority PriorityJobFactor PriorityTier "
               "ResumeTimeout SuspendTimeout"},
    KeysOfForm{partition, ValueForm::boolean,
               "Default DisableRootJobs ExclusiveTopo ExclusiveUser Hidden LLN PowerDownOnIdle ReqResv RootOnly"},
    KeysOfForm{partition, ValueForm::partition_state, "State"},
    KeysOfForm{partition, ValueForm::over_subscribe, "OverSubscribe Shared"},
    KeysOfForm{partition, ValueForm::tres_list, "TRESBillingWeights"},
    KeysOfForm{cgroup_conf, ValueForm::boolean, "ConstrainCores ConstrainDevices ConstrainRAMSpace ConstrainSwapSpace"},
};

std::vector<Key> list_keys() {
    std::vector<Key> keys(changing_keys.begin(), changing_keys.end());
    for (const LastingKeys& lasting : lasting_keys) {
        for (const std::string_view name : split_words(lasting.names)) {
            keys.push_back({lasting.scope, name, every_series});
        }
    }
    for (const KeysOfForm& row : value_forms) {
        for (const std::string_view name : split_words(row.names)) {
            std::ranges::find_if(keys, [&](const Key& key) {
                return key.scope == row.scope && key.name == name;
            })->form = row.form;
        }
    }
    return keys;
}

}  // namespace

const std::vector<Key>& all_keys() {
    static const std::vector<Key> keys = list_keys();
    return keys;
}

}  // namespace gresly
