#include "gresly/read/config/records.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/model/config_behaviours.hpp"
#include "gresly/model/slurm_values.hpp"
#include "gresly/read/config/values.hpp"

#include <algorithm>
#include <span>

namespace gresly {
namespace {

constexpr std::array<KeyMember<NodeLine, int>, 9> node_sizes{{
    {"CoreSpecCount", &NodeLine::core_spec_count},
    {"CPUs", &NodeLine::cpus},
    {"Procs", &NodeLine::cpus},
    {"Boards", &NodeLine::boards},
    {"Sockets", &NodeLine::sockets},
    {"SocketsPerBoard", &NodeLine::sockets_per_board},
    {"CoresPerSocket", &NodeLine::cores_per_socket},
    {"ThreadsPerCore", &NodeLine::threads_per_core},
    {"RestrictedCoresPerGPU", &NodeLine::restricted_cores_per_gpu},
}};

constexpr std::array<KeyMember<NodeLine, std::int64_t>, 3> node_amounts{{
    {"RealMemory", &NodeLine::real_memory},
    {"MemSpecLimit", &NodeLine::mem_spec_limit},
    {"Weight", &NodeLine::weight},
}};

constexpr std::array<KeyMember<PartitionLine, int>, 4> partition_sizes{{
    {"MaxNodes", &PartitionLine::max_nodes},
    {"MinNodes", &PartitionLine::min_nodes},
    {"MaxCPUsPerNode", &PartitionLine::max_cpus_per_node},
    {"DefCPUPerGPU", &PartitionLine::def_cpu_per_gpu},
}};

constexpr std::array<KeyMember<PartitionLine, std::int64_t>, 5> partition_memories{{
    {"DefMemPerCPU", &PartitionLine::def_mem_per_cpu},
    {"DefMemPerGPU", &PartitionLine::def_mem_per_gpu},
    {"DefMemPerNode", &PartitionLine::def_mem_per_node},
    {"MaxMemPerCPU", &PartitionLine::max_mem_per_cpu},
    {"MaxMemPerNode", &PartitionLine::max_mem_per_node},
}};

constexpr std::array<KeyMember<PartitionLine, int>, 2> partition_times{{
    {"MaxTime", &PartitionLine::max_minutes},
    {"DefaultTime", &PartitionLine::default_minutes},
}};

constexpr std::array<KeyMember<PartitionLine, std::string>, 3> partition_words{{
    {"State", &PartitionLine::state},
    {"OverSubscribe", &PartitionLine::over_subscribe},
    {"Shared", &PartitionLine::over_subscribe},
}};

void read_node_field(ConfigParser& parser, const Field& field, NodeLine& line) {
    const std::string_view value = field.pair.value;
    if (Given<int>* const size = member_for(node_sizes, field.key, line)) {
        *size = number_in<int>(field);
    } else if (Given<std::int64_t>* const amount = member_for(node_amounts, field.key, line)) {
        *amount = number_in<std::int64_t>(field);
    } else if (field.key == "Gres") {
        line.gres = {read_declared_gres(parser, value), field.value_at};
    } else if (field.key == "Feature" || field.key == "Features") {
        const std::vector<std::string_view> features = split(value, ',');
        line.features = {{features.begin(), features.end()}, field.value_at};
    } else if (field.key == "State") {
        line.state = {to_upper(value), field.value_at};
    } else if (field.key == "Reason") {
        line.reason = field.text();
    } else if (equal_ignoring_case(field.key, "CPUSpecList")) {
        line.cpu_spec_list = {parse_indexes(value).value_or(Indexes()), field.value_at};
    } else if (field.key == "Parameters") {
        line.parameters = field.text();
    } else if (field.key == "NodeHostname") {
        line.hostnames = parser.expand(value).value_or(std::vector<std::string>{});
    }
}

/// Slurm counts a node's CPUs in 16 bits. Dropping the size that passes them keeps all products small.
void limit_layout(ConfigParser& parser, NodeLine& line) {
    const auto limit = [&](Given<int>& size, std::int64_t& product) {
        if (size && product * size->value > limits::index) {
            parser.add_fault({.kind = SyntaxFaultKind::too_many_cpus, .scope = KeyScope::node, .at = size->at});
            size.reset();
        }
        product *= size ? std::max(size->value, 1) : 1;
    };
    std::int64_t cpus = 1;
    limit(line.cpus, cpus);
    std::int64_t threads = 1;
    limit(line.threads_per_core, threads);
    limit(line.cores_per_socket, threads);
    std::int64_t threads_over_sockets = threads;
    limit(line.sockets, threads_over_sockets);
    limit(line.boards, threads);
    limit(line.sockets_per_board, threads);
}

void read_time(ConfigParser& parser, const Field& field, Given<int>& target) {
    const bool is_none = equal_ignoring_case(field.pair.value, "NONE");
    const std::optional<std::int64_t> minutes = is_none ? unlimited_minutes : parse_minutes(field.pair.value);
    if (!minutes) {
        parser.add_bad_value(KeyScope::partition, field, behaviour::refuses_bad_values);
    }
    const bool is_limited = minutes.value_or(unlimited_minutes) < unlimited_minutes;
    target = is_limited ? Given<int>({static_cast<int>(*minutes), field.value_at}) : std::nullopt;
}

void read_partition_field(ConfigParser& parser, const Field& field, PartitionLine& line) {
    if (Given<int>* const size = member_for(partition_sizes, field.key, line)) {
        *size = number_in<int>(field);
    } else if (Given<std::int64_t>* const memory = member_for(partition_memories, field.key, line)) {
        *memory = number_in<std::int64_t>(field);
    } else if (Given<int>* const time = member_for(partition_times, field.key, line)) {
        read_time(parser, field, *time);
    } else if (Given<std::string>* const word = member_for(partition_words, field.key, line)) {
        *word = {to_upper(field.pair.value), field.value_at};
    } else if (field.key == "Default") {
        line.is_default = parse_config_boolean(field.pair.value).value_or(false);
    }
    std::erase_if(line.settings, [&](const Setting& earlier) { return equal_ignoring_case(earlier.key, field.key); });
    line.settings.push_back(field.setting());
}

}  // namespace

NodeLine read_node_line(ConfigParser& parser, const Record& record, NodeLine defaults) {
    NodeLine line = std::move(defaults);
    line.at = record.at;
    for (const Field& field : std::span(record.fields).subspan(1)) {
        read_node_field(parser, field, line);
    }
    limit_layout(parser, line);
    return line;
}

PartitionLine read_partition_line(ConfigParser& parser, const Record& record, PartitionLine defaults) {
    PartitionLine line = std::move(defaults);
    line.at = record.at;
    line.name = record.fields.front().text();
    for (const Field& field : std::span(record.fields).subspan(1)) {
        read_partition_field(parser, field, line);
    }
    return line;
}

}  // namespace gresly
