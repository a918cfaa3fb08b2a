#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"
#include "gresly/read/config/read.hpp"
#include "gresly/read/config/records.hpp"
#include "gresly/read/config/values.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace gresly {
namespace {

/// The value of NodeSet's Nodes and Feature, as written.
struct NodeSetLine {
    std::string nodes;
    std::string feature;
};

class SlurmConfReader {
public:
    explicit SlurmConfReader(const ConfigInput& input) : parser_(conf_, KeyScope::slurm_conf, input) {
        const std::size_t lines = likely_records(input);
        conf_.nodes.reserve(lines);
        conf_.node_index.reserve(lines);
    }

    SlurmConf read() && {
        parser_.run([this](const Record& record) { add_record(record); });
        read_controller();
        read_gres_types();
        // A partition may stand before its nodes.
        for (PartitionLine& partition : conf_.partitions) {
            resolve_nodes(partition);
        }
        return std::move(conf_);
    }

private:
    void add_record(const Record& record) {
        const bool sets_defaults = equal_ignoring_case(record.fields.front().pair.value, "DEFAULT");
        if (record.scope == KeyScope::node) {
            NodeLine line = read_node_line(parser_, record, node_defaults_);
            if (sets_defaults) {
                conf_.node_defaults.push_back(node_defaults_ = std::move(line));
            } else {
                add_nodes(std::move(line), record);
            }
        } else if (record.scope == KeyScope::partition) {
            PartitionLine line = read_partition_line(parser_, record, partition_defaults_);
            if (sets_defaults) {
                partition_defaults_ = std::move(line);
            } else {
                add_partition(std::move(line));
            }
        } else if (record.scope == KeyScope::down_nodes) {
            add_down_nodes(record);
        } else if (record.scope == KeyScope::node_set) {
            NodeSetLine& set = node_sets_[std::string(record.fields.front().pair.value)];
            for (const Field& field : std::span(record.fields).subspan(1)) {
                (field.key == "Nodes" ? set.nodes : set.feature) = field.pair.value;
            }
        }
    }

    void add_down_nodes(const Record& record) {
        const Field& head = record.fields.front();
        DownNodesLine& line = conf_.down_nodes.emplace_back();
        line.names = {parser_.expand(head.pair.value).value_or(std::vector<std::string>()), head.value_at};
        for (const Field& field : std::span(record.fields).subspan(1)) {
            if (field.key == "State") {
                line.state = to_upper(field.pair.value);
            } else {
                line.reason = field.pair.value;
            }
        }
    }

    void add_nodes(NodeLine line, const Record& record) {
        const Field& head = record.fields.front();
        auto names = has_too_many_nodes_ ? std::vector<std::string>() : parser_.expand(head.pair.value);
        if (!names) {
            add_bad_list(KeyScope::node, head.text());
            return;
        }
        if (conf_.node_index.size() + names->size() > limits::hosts) {
            add_bad_list(KeyScope::node, head.text());
            // The refusal should be quick, so none of them is simulated.
            has_too_many_nodes_ = true;
            conf_.nodes.clear();
            conf_.node_index.clear();
            return;
        }
        check_addresses(record, names->size());
        line.names.at = head.value_at;
        line.names.value.reserve(names->size());
        if (names->size() > conf_.node_index.bucket_count()) {
            conf_.node_index.reserve(conf_.node_index.size() + names->size());
        }
        bool has_duplicate = false;
        for (std::string& name : *names) {
            const auto [entry, is_new] = conf_.node_index.emplace(name, conf_.nodes.size());
            if (is_new) {
                line.names.value.push_back(std::move(name));
            } else if (!std::exchange(has_duplicate, true)) {
                const Span first =
                    entry->second < conf_.nodes.size() ? conf_.nodes[entry->second].names.at : line.names.at;
                add_duplicate(SyntaxFaultKind::duplicate_node, {name, head.value_at}, first);
            }
        }
        if (!line.names.value.empty()) {
            conf_.nodes.push_back(std::move(line));
        }
    }

    void check_addresses(const Record& record, std::size_t nodes) {
        auto field = std::ranges::find(record.fields, "NodeAddr", &Field::key);
        field = field == record.fields.end() ? std::ranges::find(record.fields, "NodeHostname", &Field::key) : field;
        if (field == record.fields.end() || field->pair.value.find_first_of("[,") == std::string_view::npos) {
            return;
        }
        if (const auto hosts = parser_.expand(field->pair.value);
            hosts && hosts->size() > 1 && hosts->size() != nodes) {
            parser_.add_fault({.kind = SyntaxFaultKind::address_count_differs,
                               .scope = KeyScope::node,
                               .subject = std::string(field->key),
                               .at = field->value_at,
                               .other = record.fields.front().value_at,
                               .doubtful = parser_.is_in_pasted_text()});
        }
    }

    void add_partition(PartitionLine line) {
        if (const auto [first, is_new] = partition_names_.emplace(line.name.value, line.name.at); is_new) {
            conf_.partitions.push_back(std::move(line));
        } else {
            add_duplicate(SyntaxFaultKind::duplicate_partition, line.name, first->second);
        }
    }

    void add_duplicate(SyntaxFaultKind kind, const Located<std::string>& name, Span first) {
        // Two excerpts may show the same line.
        if (!parser_.saw_pasted_text() || first.source == name.at.source) {
            parser_.add_fault({.kind = kind, .subject = name.value, .at = name.at, .other = first});
        }
    }

    void add_bad_list(KeyScope scope, const Located<std::string>& list) {
        parser_.add_fault(
            {.kind = SyntaxFaultKind::bad_host_list, .scope = scope, .subject = list.value, .at = list.at});
        conf_.presence = Presence::partial;
    }

    void read_controller() {
        const auto first = std::ranges::find_if(conf_.settings, [](const Setting& setting) {
            return equal_ignoring_case(setting.key, "SlurmctldHost") ||
                   equal_ignoring_case(setting.key, "ControlMachine");
        });
        if (first != conf_.settings.end()) {
            conf_.controller = first->value.substr(0, first->value.find_first_of("(,"));
        } else if (conf_.presence == Presence::whole) {
            conf_.presence = Presence::partial;
        }
    }

    void read_gres_types() {
        const Setting* const setting = conf_.find("GresTypes");
        if (setting == nullptr) {
            return;
        }
        conf_.gres_types.emplace().at = setting->value_at;
        const bool is_on_one_line = setting->value_at.end - setting->value_at.begin == setting->value.size();
        for (const std::string_view type : split(setting->value, ',')) {
            Span at = setting->value_at;
            if (is_on_one_line) {
                at.begin += static_cast<std::uint32_t>(type.data() - setting->value.data());
                at.end = at.begin + static_cast<std::uint32_t>(type.size());
            }
            if (!type.empty()) {
                conf_.gres_types->value.push_back({std::string(type), at});
            }
        }
    }

    void resolve_nodes(PartitionLine& partition) {
        const Setting* const setting = partition.find("Nodes");
        if (setting == nullptr) {
            return;
        }
        partition.nodes.at = setting->value_at;
        const auto names = parser_.expand(replace_all(setting->value, " ", ","));
        if (!names) {
            add_bad_list(KeyScope::partition, {setting->value, setting->value_at});
            return;
        }
        std::vector<std::string>& members = partition.nodes.value;
        for (const std::string& name : *names) {
            append_members(name, members);
        }
        if (equal_ignoring_case(setting->value, "ALL") && node_sets_.empty()) {
            return;  // Each is defined, and comes once.
        }
        std::unordered_set<std::string> seen;
        std::erase_if(members, [&](const std::string& name) { return !seen.insert(name).second; });
        const auto stranger =
            std::ranges::find_if(members, [&](const std::string& name) { return conf_.node(name) == nullptr; });
        if (stranger != members.end()) {
            add_undefined(*stranger, setting->value_at);
        }
    }

    /// Of a node, a node set or ALL.
    void append_members(const std::string& name, std::vector<std::string>& members) {
        const auto set = node_sets_.find(name);
        if (set == node_sets_.end() && !equal_ignoring_case(name, "ALL")) {
            members.push_back(name);
            return;
        }
        const bool is_all = set == node_sets_.end() || equal_ignoring_case(set->second.nodes, "ALL");
        if (!is_all) {
            std::ranges::move(parser_.expand(set->second.nodes).value_or(std::vector<std::string>{}),
                              std::back_inserter(members));
        }
        if ((!is_all && set->second.feature.empty()) || !parser_.spend_names(conf_.node_index.size())) {
            return;
        }
        for (const NodeLine& line : conf_.nodes) {
            if (is_all || (line.features && std::ranges::count(line.features->value, set->second.feature) > 0)) {
                members.insert(members.end(), line.names.value.begin(), line.names.value.end());
            }
        }
    }

    void add_undefined(const std::string& name, Span at) {
        const bool takes_dynamic_nodes = conf_.find("MaxNodeCount") != nullptr;
        if (conf_.presence != Presence::whole || takes_dynamic_nodes) {
            return;
        }
        // People trim the node lines that they paste.
        const bool pasted = parser_.saw_pasted_text();
        parser_.add_fault({.kind = SyntaxFaultKind::undefined_node, .subject = name, .at = at, .doubtful = pasted});
    }

    SlurmConf conf_;
    ConfigParser parser_;
    NodeLine node_defaults_;
    PartitionLine partition_defaults_;
    std::map<std::string, NodeSetLine> node_sets_;
    std::map<std::string, Span> partition_names_;
    bool has_too_many_nodes_ = false;
};

}  // namespace

SlurmConf read_slurm_conf(const ConfigInput& input) {
    return SlurmConfReader(input).read();
}

}  // namespace gresly
