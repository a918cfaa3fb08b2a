#include "gresly/evidence/cluster.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/base/text.hpp"
#include "gresly/evidence/shown_definition.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace gresly {
namespace {

/// A node and its line at the controller, which may be null.
struct ListedNode {
    const std::string* name = nullptr;
    const NodeLine* line = nullptr;
    /// Its NodeHostname, under which its own files may lie.
    const std::string* host = nullptr;
};

std::vector<ListedNode> configured_nodes(const SlurmConf& conf) {
    std::vector<ListedNode> nodes;
    nodes.reserve(conf.node_index.size());
    for (const NodeLine& line : conf.nodes) {
        const std::vector<std::string>& names = line.names.value;
        for (std::size_t index = 0; index < names.size(); ++index) {
            nodes.push_back({&names[index], &line, index < line.hostnames.size() ? &line.hostnames[index] : nullptr});
        }
    }
    return nodes;
}

/// Whether the same text gives both nodes all that their definitions are made from.
bool are_shown_together(const ReportedNode& left, const ReportedNode& right) {
    const auto places = [](const ReportedNode& node) {
        return std::array{node.at,          node.gres.at(),      node.reason.at(),   node.cpus.at(),
                          node.layout.at(), node.memory_mb.at(), node.features.at(), node.weight.at()};
    };
    return places(left) == places(right) &&
           left.state.value_or(node_in_service).invalid == right.state.value_or(node_in_service).invalid;
}

void add_shown_nodes(ClusterEvidence& cluster, std::vector<ListedNode>& nodes) {
    const ReportedNode* previous = nullptr;
    for (const ReportedNode& shown : cluster.slurm.nodes) {
        if (shown.name.empty() || cluster.config.controller.slurm->node(shown.name) != nullptr) {
            continue;
        }
        // The nodes of one row of sinfo share a line.
        const NodeLine* line = nullptr;
        if (previous != nullptr && are_shown_together(*previous, shown) && nodes.back().line != nullptr) {
            cluster.shown_definitions.back()->names.value.push_back(shown.name);
            line = nodes.back().line;
        } else if (std::optional<NodeLine> made = definition_from(shown)) {
            line = cluster.shown_definitions.emplace_back(std::make_unique<NodeLine>(*std::move(made))).get();
        }
        nodes.push_back({&shown.name, line});
        previous = &shown;
    }
}

/// The hosts that a log shows to lack GPUs which they should have.
std::unordered_set<std::string> hosts_short_of_gpus(std::span<const Symptom> symptoms) {
    std::unordered_set<std::string> hosts;
    for (const Symptom& symptom : symptoms) {
        if (symptom.kind == SymptomKind::gres_count_low) {
            hosts.insert(symptom.nodes.begin(), symptom.nodes.end());
        } else if (symptom.kind == SymptomKind::gres_without_file) {
            hosts.insert(symptom.host);
        }
    }
    return hosts;
}

/// With no definitions at all: the hosts that a gres.conf is for.
std::vector<ListedNode> nodes_of_gres_conf(std::span<const Symptom> symptoms, const ClusterEvidence& cluster) {
    std::vector<ListedNode> nodes;
    const GresConf& common = *cluster.config.common.gres;
    const auto short_of_gpus = common.is_seen() ? hosts_short_of_gpus(symptoms) : std::unordered_set<std::string>();
    nodes.reserve(common.lines_by_node.size());
    for (const auto& [name, lines] : common.lines_by_node) {
        nodes.push_back({&name});
    }
    for (const auto& [host, config] : cluster.config.hosts) {
        const Machine* const machine = cluster.hardware.find(host);
        const bool has_own_file = config.gres != &common && config.gres->is_seen();
        if ((has_own_file && (machine == nullptr || !machine->is_client)) || short_of_gpus.contains(host)) {
            nodes.push_back({&host});
        }
    }
    for (const auto& [host, index] : cluster.hardware.index_of_host) {
        const Machine& machine = cluster.hardware.machines[index];
        if (common.is_seen() &&
            (!machine.gpus.or_empty().empty() || machine.nvml.is_known() || short_of_gpus.contains(host))) {
            nodes.push_back({&host});
        }
    }
    const auto name_of_node = [](const ListedNode& node) -> const std::string& { return *node.name; };
    std::ranges::sort(nodes, host_precedes, name_of_node);
    const auto repeats = std::ranges::unique(nodes, {}, name_of_node);
    nodes.erase(repeats.begin(), repeats.end());
    return nodes;
}

std::vector<ListedNode> list_nodes(std::span<const Symptom> symptoms, ClusterEvidence& cluster) {
    const SlurmConf& conf = *cluster.config.controller.slurm;
    std::vector<ListedNode> nodes = configured_nodes(conf);
    if (conf.presence != Presence::whole || conf.takes_dynamic_nodes()) {
        add_shown_nodes(cluster, nodes);
        if (nodes.empty()) {
            nodes = nodes_of_gres_conf(symptoms, cluster);
        }
    }
    return nodes;
}

bool is_about_gpus_or_size(const ReportedNode& node) {
    const std::string& reason = node.reason.or_empty();
    return reason.empty() || node.state.value_or(node_in_service).invalid ||
           node.state.value_or(node_in_service).not_responding || reason.starts_with("Low ") ||
           contains_ignoring_case(reason, "gres") || contains_ignoring_case(reason, "gpu") ||
           contains_ignoring_case(reason, "responding");
}

bool is_named_in_prose(const Inputs& inputs, std::string_view node) {
    const auto is_the_name = [&](std::string_view word) {
        word.remove_prefix(std::min(word.find_first_not_of("`(\""), word.size()));
        return word.substr(0, word.find_first_of("`)\"',.:;")) == node;
    };
    return std::ranges::any_of(inputs.documents, [&](const Document& document) {
        return document.kind == DocumentKind::prose &&
               std::ranges::any_of(split_words(inputs.view(document).text), is_the_name);
    });
}

void add_declared(const NodeLine* line, const Inputs& inputs, ExpectedNode& node) {
    if (line != nullptr) {
        node.gpus = line->count_of("gpu");
        node.gres = line->gres ? inputs.sources->text(line->gres->at) : "";
        node.layout = line->cores_per_socket ? std::optional(line->layout()) : std::nullopt;
    }
}

void attribute_listings(const Inputs& inputs, std::span<const Symptom> symptoms, const std::vector<ListedNode>& nodes,
                        ClusterEvidence& cluster) {
    if (!cluster.hardware.unnamed && cluster.hardware.machines.empty()) {
        return;
    }
    std::unordered_map<std::string_view, const ReportedNode*> shown;
    for (const ReportedNode& node : cluster.slurm.nodes) {
        shown.emplace(node.name, &node);
    }
    std::unordered_set<std::string> named;
    std::set<SymptomKind> kinds;
    for (const Symptom& symptom : cluster.hardware.unnamed ? symptoms : symptoms.first(0)) {
        if (symptom.kind != SymptomKind::node_out) {
            named.insert(symptom.nodes.begin(), symptom.nodes.end());
        }
        kinds.insert(symptom.kind);
    }
    // A slurmd that ignores the GPUs which it finds, and misses none, is on a node that declares too few.
    const bool has_spare_gpus =
        kinds.contains(SymptomKind::detected_gpus_ignored) && !kinds.contains(SymptomKind::gres_count_low) &&
        !kinds.contains(SymptomKind::gres_without_file) && !kinds.contains(SymptomKind::detection_mismatch);
    std::vector<ExpectedNode> expected;
    expected.reserve(nodes.size());
    for (const ListedNode& node : nodes) {
        ExpectedNode& each =
            expected.emplace_back(ExpectedNode{.name = *node.name, .in_trouble = named.contains(*node.name)});
        if (const auto found = shown.find(each.name); found != shown.end() && found->second->state.is_known()) {
            each.is_up = found->second->state.value().takes_jobs();
            each.in_trouble = each.in_trouble || (!each.is_up && is_about_gpus_or_size(*found->second));
        }
        add_declared(node.line, inputs, each);
        if (has_spare_gpus && !each.in_trouble) {
            each.is_up = true;
            each.in_trouble = each.gpus == 0 && each.name != cluster.config.controller.slurm->controller &&
                              is_named_in_prose(inputs, each.name);
        }
    }
    attribute_hardware(cluster.hardware, expected);
}

const Machine& unknown_machine() {
    static const Machine machine;
    return machine;
}

NodeSetup setup_of(const ClusterEvidence& cluster, const ListedNode& node, bool serves_config) {
    const ConfigEvidence& config = cluster.config;
    const std::string& name = *node.name;
    NodeSetup setup{.config =
                        config.on_host(node.host != nullptr && config.hosts.contains(*node.host) ? *node.host : name),
                    .controller = config.controller.slurm,
                    .definition = node.line,
                    .controller_definition = node.line,
                    .machine = cluster.hardware.find(name)};
    if (setup.machine == nullptr && node.host != nullptr) {
        setup.machine = cluster.hardware.find(*node.host);
    }
    setup.machine = setup.machine == nullptr ? &unknown_machine() : setup.machine;
    if (setup.machine->configless.value_or(serves_config && setup.config.slurm->presence == Presence::absent)) {
        setup.config = config.controller;
    }
    if (const SlurmConf& own = *setup.config.slurm; &own != setup.controller) {
        const NodeLine* const line = own.node(name);
        setup.definition = line != nullptr || (own.is_complete() && !own.takes_dynamic_nodes()) ? line : node.line;
    }
    setup.gres_lines = setup.config.gres->lines_for(name);
    return setup;
}

}  // namespace

ClusterEvidence gather_cluster(const Inputs& inputs, SlurmState slurm, std::span<const Symptom> symptoms,
                               const ConfigEvidence* earlier) {
    ClusterEvidence cluster{gather_config(inputs, slurm, earlier), gather_hardware(inputs), std::move(slurm), {}, {}};
    const std::vector<ListedNode> nodes = list_nodes(symptoms, cluster);
    attribute_listings(inputs, symptoms, nodes, cluster);
    const HostConfig& common = cluster.config.common;
    const bool serves_config = cluster.config.controller.slurm->lists("SlurmctldParameters", "enable_configless");
    for (const ListedNode& node : nodes) {
        NodeSetup setup = setup_of(cluster, node, serves_config);
        if (cluster.nodes.empty() || cluster.nodes.back().setup != setup) {
            cluster.nodes.push_back({.setup = std::move(setup)});
        }
        cluster.nodes.back().names.push_back(*node.name);
    }
    if (nodes.empty() && common.gres->is_seen() && !common.slurm->is_complete()) {
        // Unlike `unnamed`, an item of `machines` stays where it is when the evidence is moved.
        HardwareEvidence& hardware = cluster.hardware;
        const Machine& machine =
            hardware.unnamed ? hardware.machines.emplace_back(*hardware.unnamed) : unknown_machine();
        cluster.nodes.push_back({.setup = {.config = common,
                                           .controller = common.slurm,
                                           .gres_lines = common.gres->lines_for(""),
                                           .machine = &machine}});
    }
    return cluster;
}

}  // namespace gresly
