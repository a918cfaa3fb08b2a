#include "gresly/base/json_tree.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/slurm_output/formats.hpp"

#include <array>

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
    {"Weight", "weight"},
    {"Partitions", "partitions"},
    {"State", "state"},
    {"StateFlags", "state_flags"},
    {"Reason", "reason"},
    {"Version", "version"},
    {"Version", "slurmd_version"},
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
    {"Command", "command"},
    {"TimeLimit", "time_limit"},
    {"GRES", "gres_detail"},
});

const JsonNode& member_at(const JsonNode& object, std::string_view path) {
    const JsonNode* node = &object;
    for (const std::string_view name : split(path, '.')) {
        node = &(*node)[name];
    }
    return *node;
}

/// The value as scontrol would print it, or nothing if it is not set.
std::optional<std::string> text_of_member(const JsonNode& value, std::string_view key) {
    constexpr std::int64_t unset = 0xfffffffe;
    if (value.is(JsonNode::Kind::array)) {
        std::vector<std::string> items;
        items.reserve(value.children.size());
        for (const JsonNode& item : value.children) {
            items.push_back(item.text);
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

ReportedRecord record_of_object(const JsonNode& object, ReportedRecord::Kind kind, std::span<const JsonField> fields) {
    ReportedRecord record{.kind = kind, .at = object.at};
    for (const JsonField& field : fields) {
        const JsonNode& value = member_at(object, field.path);
        const std::optional<std::string> text = text_of_member(value, field.key);
        if (text && record.values.find(field.key) == nullptr) {
            record.at = record.values.entries.empty() ? value.at : record.at;
            record.add(field.key, *text, value.at);
        }
    }
    return record;
}

}  // namespace

void read_slurm_json(SourceView source, ReportedRecords& records) {
    const Result<JsonNode> root = parse_json_tree(source);
    if (!root) {
        return;
    }
    const auto read_list = [&](std::string_view name, ReportedRecord::Kind kind, std::span<const JsonField> fields) {
        for (const JsonNode& object : (*root)[name].children) {
            ReportedRecord record = record_of_object(object, kind, fields);
            if (record.values.entries.size() > 2 && record.values.find(fields.front().key) != nullptr) {
                records.push_back(std::move(record));
            }
        }
    };
    read_list("nodes", ReportedRecord::Kind::node, json_node_fields);
    read_list("sinfo", ReportedRecord::Kind::node, json_row_fields);
    read_list("partitions", ReportedRecord::Kind::partition, json_partition_fields);
    read_list("jobs", ReportedRecord::Kind::job, json_job_fields);
    if ((*root)["real_memory"] && (*root)["name"]) {
        records.push_back(record_of_object(*root, ReportedRecord::Kind::node, json_node_fields));
    }
    for (const std::string_view path : {"meta.slurm.release", "meta.Slurm.release"}) {
        if (const JsonNode& release = member_at(*root, path)) {
            records.push_back({.kind = ReportedRecord::Kind::settings, .at = release.at});
            records.back().add("SLURM_VERSION", release.text, release.at);
        }
    }
}

}  // namespace gresly
