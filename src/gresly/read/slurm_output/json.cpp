#include "gresly/base/indexes.hpp"
#include "gresly/base/json_tree.hpp"
#include "gresly/base/text.hpp"
#include "gresly/model/slurm_values.hpp"
#include "gresly/read/slurm_output/formats.hpp"

#include <array>
#include <ctime>

namespace gresly {
namespace {

/// scontrol's key for a path of members. Where schemas differ, a key has a row for each.
struct JsonField {
    std::string_view key;
    std::string_view path;
};

constexpr auto json_node_fields = std::to_array<JsonField>({
    {"NodeName", "name"},
    {"CPUTot", "cpus"},
    {"Sockets", "sockets"},
    {"CoresPerSocket", "cores"},
    {"ThreadsPerCore", "threads"},
    {"RealMemory", "real_memory"},
    {"Gres", "gres"},
    {"GresUsed", "gres_used"},
    {"AvailableFeatures", "features"},
    {"RestrictedCoresPerGPU", "res_cores_per_gpu"},
    {"Weight", "weight"},
    {"Partitions", "partitions"},
    {"State", "state"},
    {"StateFlags", "state_flags"},
    {"Reason", "reason"},
    {"Version", "version"},
    {"Version", "slurmd_version"},
    {"CPUAlloc", "alloc_cpus"},
    {"AllocMem", "alloc_memory"},
    {"AllocTRES", "tres_used"},
    {"CfgTRES", "tres"},
    {"Owner", "owner"},
    {"MemSpecLimit", "specialized_memory"},
    {"CoreSpecCount", "specialized_cores"},
    {"CPUSpecList", "specialized_cpus"},
    {"ReasonUser", "reason_set_by_user"},
    {"ReasonTime", "reason_changed_at"},
    {"BootTime", "boot_time"},
    {"SlurmdStartTime", "slurmd_start_time"},
});
/// `sinfo --json` since 23.02, whose entries are the rows of its table.
constexpr auto json_row_fields = std::to_array<JsonField>({
    {"NodeName", "nodes.nodes"},
    {"NodeCount", "nodes.total"},
    {"PartitionName", "partition.name"},
    {"Avail", "partition.partition.state"},
    {"State", "node.state"},
    {"CPUTot", "cpus.minimum"},
    {"Sockets", "sockets.minimum"},
    {"CoresPerSocket", "cores.minimum"},
    {"ThreadsPerCore", "threads.minimum"},
    {"RealMemory", "memory.minimum"},
    {"MostCPUs", "cpus.maximum"},
    {"MostMemory", "memory.maximum"},
    {"Gres", "gres.total"},
    {"GresUsed", "gres.used"},
    {"AvailableFeatures", "features.total"},
    {"Reason", "reason.description"},
    {"MaxTime", "partition.maximums.time"},
    {"ReasonUser", "reason.user"},
    {"ReasonTime", "reason.time"},
});
constexpr auto json_partition_fields = std::to_array<JsonField>({
    {"PartitionName", "name"},
    {"Nodes", "nodes.configured"},
    {"Nodes", "nodes"},
    {"State", "partition.state"},
    {"State", "state"},
    {"TRES", "tres.configured"},
    {"TRES", "tres"},
    {"JobDefaults", "defaults.job"},
    {"MaxNodes", "maximums.nodes"},
    {"MinNodes", "minimums.nodes"},
    {"MaxCPUsPerNode", "maximums.cpus_per_node"},
    {"MaxTime", "maximums.time"},
    {"DefaultTime", "defaults.time"},
    {"DefMemPerCPU", "defaults.partition_memory_per_cpu"},
    {"DefMemPerNode", "defaults.partition_memory_per_node"},
    {"MaxMemPerCPU", "maximums.partition_memory_per_cpu"},
    {"MaxMemPerNode", "maximums.partition_memory_per_node"},
    {"AllowAccounts", "accounts.allowed"},
    {"DenyAccounts", "accounts.deny"},
    {"AllowGroups", "groups.allowed"},
    {"AllowQos", "qos.allowed"},
    {"DenyQos", "qos.deny"},
    {"QoS", "qos.assigned"},
    {"PriorityTier", "priority.tier"},
    {"PriorityJobFactor", "priority.job_factor"},
    {"TRESBillingWeights", "tres.billing_weights"},
    {"Exclusive", "partition.exclusive"},
    {"Flags", "flags"},
});
constexpr auto json_job_fields = std::to_array<JsonField>({
    {"JobId", "job_id"},
    {"JobName", "name"},
    {"Partition", "partition"},
    {"JobState", "job_state"},
    {"JobState", "state.current"},
    {"Reason", "state_reason"},
    {"Reason", "state.reason"},
    {"NodeList", "nodes"},
    {"NumNodes", "node_count"},
    {"NumCPUs", "cpus"},
    {"NumTasks", "tasks"},
    {"CPUs/Task", "cpus_per_task"},
    {"TresPerNode", "tres_per_node"},
    {"TresPerJob", "tres_per_job"},
    {"TresPerTask", "tres_per_task"},
    {"TresPerSocket", "tres_per_socket"},
    {"ReqTRES", "tres_req_str"},
    {"AllocTRES", "tres_alloc_str"},
    {"Features", "features"},
    {"Prefer", "prefer"},
    {"Command", "command"},
    {"TimeLimit", "time_limit"},
    {"UserId", "user_name"},
    {"Account", "account"},
    {"QOS", "qos"},
    {"Priority", "priority"},
    {"Dependency", "dependency"},
    {"StartTime", "start_time"},
    {"EndTime", "end_time"},
    {"TimeMin", "time_minimum"},
    {"SchedNodeList", "scheduled_nodes"},
    {"ReqNodeList", "required_nodes"},
    {"ExcNodeList", "excluded_nodes"},
    {"Reservation", "resv_name"},
    {"MinMemoryNode", "memory_per_node"},
    {"MinMemoryCPU", "memory_per_cpu"},
    {"MemPerTres", "memory_per_tres"},
    {"CpusPerTres", "cpus_per_tres"},
    {"NtasksPerN:B:S:C", "tasks_per_node"},
});

constexpr auto json_reservation_fields = std::to_array<JsonField>({
    {"ReservationName", "name"},
    {"StartTime", "start_time"},
    {"EndTime", "end_time"},
    {"Nodes", "node_list"},
    {"Flags", "flags"},
    {"Users", "users"},
    {"Accounts", "accounts"},
    {"Groups", "groups"},
    {"CoreIDs", "core_specializations"},
});

/// Text gives local times, and JSON seconds since 1970.
std::string local_time_of(std::string_view seconds) {
    const std::time_t time = parse_integer<std::int32_t>(seconds).value_or(0);
    std::tm local{};
    return time <= 0 || ::localtime_r(&time, &local) == nullptr ? "" : format_shown_time(time + local.tm_gmtoff);
}

/// What `scontrol -d show job` adds.
void add_holdings(const JsonNode& job, ReportedRecord& record) {
    const std::vector<JsonNode>& gres = job["gres_detail"].children;
    for (std::size_t place = 0; const JsonNode& node : member_at(job, "job_resources.nodes.allocation").children) {
        Indexes cores;
        int core = 0;
        for (const JsonNode& socket : node["sockets"].children) {
            for (const JsonNode& each : socket["cores"].children) {
                if (text_of_member(each["status"], "").value_or("").starts_with("ALLOCATED")) {
                    cores.push_back(core);
                }
                ++core;
            }
        }
        record.add("Nodes", node["name"].text, node.at);
        record.add("CORE_IDs", format_indexes(cores), node.at);
        record.add("Mem", node["memory"]["allocated"].text, node.at);
        record.add("GRES", place < gres.size() ? gres[place].text : "", node.at);
        ++place;
    }
}

/// Adds the keys that scontrol works out from others.
void complete_record(const JsonNode& object, ReportedRecord& record) {
    const std::string shared = text_of_member(object["shared"], "").value_or("");
    if (shared == "none" || shared == "user") {
        record.add("Exclusive", shared == "user" ? "USER" : "NODE", object["shared"].at);
    }
    if (record.kind == ReportedRecord::Kind::partition && object["flags"]) {
        record.add("Default", contains_ignoring_case(record.values.text("Flags"), "DEFAULT") ? "YES" : "NO",
                   object["flags"].at);
    }
    add_holdings(object, record);
}

void read_settings(const JsonNode& root, const RecordSink& sink) {
    ReportedRecord record{.kind = ReportedRecord::Kind::settings, .at = root.at};
    for (const JsonNode& setting : root["slurm_conf"].children) {
        const std::string text = text_of_member(setting, "").value_or("");
        record.add(setting.key, text.empty() ? "(null)" : text, setting.at);
    }
    for (const std::string_view path : {"meta.slurm.release", "meta.Slurm.release"}) {
        if (const JsonNode& release = member_at(root, path)) {
            record.add("SLURM_VERSION", release.text, release.at);
        }
    }
    for (const std::string_view path : {"last_update", "slurm_conf_meta.LastUpdate"}) {
        if (const std::optional<std::string> time = text_of_member(member_at(root, path), "")) {
            record.add("ShownAt", local_time_of(*time), root.at);
        }
    }
    sink(std::move(record));
}

ReportedRecord record_of_object(const JsonNode& object, ReportedRecord::Kind kind, std::span<const JsonField> fields) {
    ReportedRecord record{.kind = kind, .at = object.at};
    for (const JsonField& field : fields) {
        const JsonNode& value = member_at(object, field.path);
        const std::optional<std::string> text = text_of_member(value, field.key);
        if (text && record.values.find(field.key) == nullptr) {
            record.at = record.values.entries.empty() ? value.at : record.at;
            const bool is_moment = field.key.ends_with("StartTime") || field.key == "EndTime" ||
                                   field.key == "ReasonTime" || field.key == "BootTime";
            record.add(field.key, is_moment ? local_time_of(*text) : *text, value.at);
        }
    }
    complete_record(object, record);
    return record;
}

}  // namespace

const JsonNode& member_at(const JsonNode& object, std::string_view path) {
    const JsonNode* node = &object;
    for (const std::string_view name : split(path, '.')) {
        node = &(*node)[name];
    }
    return *node;
}

std::optional<std::string> text_of_member(const JsonNode& value, std::string_view key) {
    constexpr std::int64_t unset = 0xfffffffe;
    if (value.is(JsonNode::Kind::array)) {
        std::vector<std::string> items;
        items.reserve(value.children.size());
        for (const JsonNode& item : value.children) {
            items.push_back(item.is(JsonNode::Kind::object) ? "..." : item.text);
        }
        return join(items, contains(key, "State") ? "+" : ",");
    }
    if (value.is(JsonNode::Kind::object)) {
        if (value["infinite"].text == "true") {
            return "UNLIMITED";
        }
        return value["set"].text == "true" ? std::optional(value["number"].text) : std::nullopt;
    }
    return value && value.integer() != unset ? std::optional(value.text) : std::nullopt;
}

void read_slurm_json(const JsonNode& root, const RecordSink& sink) {
    const auto read_list = [&](std::string_view name, ReportedRecord::Kind kind, std::span<const JsonField> fields) {
        for (const JsonNode& object : root[name].children) {
            ReportedRecord record = record_of_object(object, kind, fields);
            if (record.values.entries.size() > 2 && record.values.find(fields.front().key) != nullptr) {
                sink(std::move(record));
            }
        }
    };
    read_list("nodes", ReportedRecord::Kind::node, json_node_fields);
    read_list("sinfo", ReportedRecord::Kind::node, json_row_fields);
    read_list("partitions", ReportedRecord::Kind::partition, json_partition_fields);
    read_list("jobs", ReportedRecord::Kind::job, json_job_fields);
    read_list("reservations", ReportedRecord::Kind::reservation, json_reservation_fields);
    if (root["real_memory"] && root["name"]) {
        sink(record_of_object(root, ReportedRecord::Kind::node, json_node_fields));
    }
    read_settings(root, sink);
}

}  // namespace gresly
