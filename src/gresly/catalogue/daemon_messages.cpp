#include "gresly/catalogue/messages.hpp"

#include <array>

namespace gresly {

/// What slurmd and slurmctld log, and the Reasons that they give a node.
std::span<const KnownMessage> daemon_messages() {
    using enum SymptomKind;
    static constexpr auto messages = std::to_array<KnownMessage>({
        {option_removed, " has been removed", R"(Support for (\S+)(?: option| plugin)? has been removed)"},
        {option_removed, " has been removed", R"(fatal: .*?(\w+)\W? (?:option|parameter|plugin) has been removed)"},
        {option_removed, "option is no longer supported", R"((\w+) option is no longer supported)"},
        {option_removed, "select/cons_res", R"((?:find|create|removed|open).*(select/cons_res))"},
        {config_refused, "Parsing error at unrecognized key", R"(unrecognized key:? *(\w*))"},
        {config_refused, "Parse error in file"},
        {config_refused, "Unable to process configuration file"},
        {config_refused, "error opening/reading"},
        {config_refused, "Could not open/read/parse"},
        {config_refused, "\"Include\" failed in file"},
        {gres_conf_empty, "s_p_parse_file: ", R"(gres\.conf"? is empty)"},
        {config_refused, "s_p_parse_file: ", R"((?:cannot stat|unable to (?:status|read)) (?:file )?"?([^\s:"]+))"},
        {config_refused, "Duplicated NodeName", R"(NodeName (\S+))"},
        {config_refused, "slurmdbd is required to run with TRES"},
        {config_refused, "you can only run with certain TRES"},
        {config_refused, "Invalid GRES configured on node"},
        {key_repeated, "specified more than once, latest value used",
         R"((Gres\w*|File|Type|Count|Cores) \d* ?specified)"},
        {configs_differ, "appears to have a different slurm.conf"},

        {gres_count_low, "gres/gpu count rep"},
        {gres_count_low, "gres/gpu count too"},
        {gres_count_low, "gres/gpu:", R"(gres/gpu:\S+ count too low|^gres/gpu:\S+ c(?:ou?n?t?)?\b)"},
        {shared_gres_invalid, "gres/mps count"},
        {shared_gres_invalid, "gres/shard count"},
        {gres_count_low, "count reported lower"},
        {gres_count_changed, "Count changed on node"},
        {gres_count_changed, "gres/gpu count cha"},
        {gres_count_changed, "count changed for node"},
        {gres_count_changed, "Attempt to change gres/gpu Count"},
        {gres_extra_ignored, "more configured than expected in slurm.conf", R"(gpu has (\d+) more|$)"},
        {gres_extra_ignored, "Ignoring extra GRES"},
        {gres_without_file, "Ignoring file-less GPU"},
        {gres_without_file, "lacks \"File=\" parameter"},

        {gres_cores_invalid, "match socket boundaries"},
        {gres_cores_invalid, "gres/gpu GRES core s"},
        {gres_cores_invalid, "gres/gpu GRES autode"},
        {gres_cores_invalid, "invalid GRES core spec"},
        {gres_cores_invalid, "invalid GRES cpu spec"},
        {gres_cores_invalid, "gres/gpu: invalid GR"},
        {gres_cores_invalid, "xcpuinfo_abs_to_mac: failed"},
        {gres_cores_invalid, "Invalid GRES data for", R"((?:Cores|CPUs)=)"},
        {gres_links_invalid, "Invalid GRES Links v"},
        {gres_links_invalid, "Ignoring invalid Links="},
        {gres_links_invalid, "gres_links_validate:"},

        {shared_gres_invalid, "_build_shared_list: bad configuration"},
        {shared_gres_invalid, "multiple configurations without \"File\""},
        {shared_gres_invalid, "but no gres that is sharing"},
        {shared_gres_invalid, "requires that gres/gpu also be configured"},
        {shared_gres_invalid, "without matching gres/"},
        {shared_gres_invalid, "SHARED specified without any SHARING"},
        {shared_gres_invalid, "MPS specified without any GPU"},
        {shared_gres_invalid, "failed to merge "},

        {gres_record_invalid, "gres.conf duplicate records"},
        {gres_record_invalid, "duplicate device file name"},
        {gres_record_invalid, "Ignoring gres.conf record, invalid name", R"(invalid name:? *(\S*))"},
        {gres_record_invalid, "Invalid GRES record"},
        {gres_record_invalid, "Invalid GRES data"},
        {gres_record_invalid, "specification while others do not"},
        {gres_record_invalid, "File and MultipleFiles options are mutually exclusive"},
        {gres_record_invalid, "can't parse File="},
        {gres_record_invalid, "unknown autodetect flag", R"(flag '?([\w-]*))"},
        {gres_record_invalid, "Gres GPU plugin failed to load configuration"},

        {device_file_missing, "can't stat gres.conf file", R"(file ?(/dev[^\s:]*)?)"},
        {device_file_missing, "Waiting for gres.conf file", R"(file ?(/dev[^\s:]*)?)"},
        {detected_gpus_ignored, "autodetected GPUs are being ignored"},
        {detection_mismatch, "Discarding the following config-only GPU"},
        {detection_mismatch, "has mismatching Cores or Links"},
        {detection_mismatch, "error: [slurm|gres].conf:"},
        {detection_mismatch, "Creating null GRES GPU record"},
        {detection_unavailable, "We were configured to autodetect"},
        {detection_unavailable, "able to find that lib when Slurm was configured"},
        {detection_unavailable, "but that lib wasn't found"},
        {detection_unavailable, "isn't enabled during the build"},
        {detection_unavailable, "found but libnvidia-ml not found"},
        {detection_unavailable, "plugin name for gpu/"},
        {detection_unavailable, "cannot find gpu plugin"},
        {detection_unavailable, "cannot create gpu context"},

        {node_too_small, "Low RealMemory"},
        {node_too_small, "Low socket*core"},
        {node_too_small, "Low CPUs"},
        {node_too_small, " has low ", R"(has low (?:real_memory|socket|cpu count))"},
        {registration_refused, "_slurm_rpc_node_registration node=", "Invalid argument"},
        {registration_refused, "state to INVAL"},
        {daemon_failed, "slurmd initialization failed"},
        {daemon_failed, "Failed to start Slurm"},
        {daemon_failed, ".service: Main process exited", R"(slurm(?:ctl)?d\.service)"},
    });
    return messages;
}

}  // namespace gresly
