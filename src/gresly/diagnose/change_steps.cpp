#include "gresly/diagnose/change_steps.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/model/config_behaviours.hpp"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <map>

namespace gresly {
namespace {

/// The keys that Slurm's manuals say `scontrol reconfigure` cannot change: on any release, and before it restarted the
/// daemons.
constexpr std::string_view keys_never_reread =
    "authtype authalttypes authinfo credtype slurmctldhost slurmctldport slurmdport statesavelocation selecttype";
constexpr std::string_view keys_once_not_reread =
    "accountingstorageenforce accountingstoragetres accountingstoragetype grestypes jobacctgathertype jobcontainertype "
    "maxjobcount plugindir "
    "preempttype prioritytype proctracktype schedulertype selecttypeparameters slurmctldparameters switchtype "
    "taskplugin topologyplugin";

/// The words of a configuration's files, with each line that starts a node or a partition apart.
struct ConfigOutline {
    explicit ConfigOutline(const Evidence& evidence) {
        const SlurmConf& conf = *evidence.cluster->config.controller.slurm;
        const SourceSet& sources = *evidence.inputs.sources;
        const auto words_at = [&](Span at) { return fmt::format("{}", fmt::join(split_words(sources.text(at)), " ")); };
        for (const Setting& setting : conf.settings) {
            settings[to_lower(setting.key)] += setting.value + " ";
        }
        for (const std::vector<NodeLine>* const lines : {&conf.node_defaults, &conf.nodes}) {
            for (const NodeLine& line : *lines) {
                nodes.push_back(words_at(line.at));
            }
        }
        for (const PartitionLine& line : conf.partitions) {
            partitions.push_back(fmt::format("{} {}", line.name.value, fmt::join(line.nodes.value, ",")));
            for (const Setting& setting : line.settings) {
                partitions.push_back(words_at(setting.at));
            }
        }
        for (const DownNodesLine& line : conf.down_nodes) {
            partitions.push_back(fmt::format("{} {}", fmt::join(line.names.value, ","), line.state));
        }
        for (const SameNodes& same : evidence.cluster->nodes) {
            for (const GresLine* line : same.setup.gres_lines) {
                nodes.push_back(words_at(line->at));
            }
            for (const ConfigFile* const file :
                 std::initializer_list<const ConfigFile*>{same.setup.config.gres, same.setup.config.cgroup}) {
                for (const Setting& setting : file->settings) {
                    nodes.push_back(words_at(setting.at));
                }
            }
        }
        for (const auto& file : evidence.cluster->config.files) {
            for (const SyntaxFault& fault : file->faults) {
                nodes.push_back(words_at(fault.at));
            }
        }
        for (const TopologyUnit& unit : evidence.cluster->slurm.topology_file.units) {
            nodes.push_back(fmt::format("{} {} {}", unit.name.value, fmt::join(unit.nodes.value, ","),
                                        fmt::join(unit.switches.value, ",")));
        }
    }

    std::map<std::string, std::string> settings;
    std::vector<std::string> nodes;
    std::vector<std::string> partitions;
};

}  // namespace

ConfigDifference difference_between(const Evidence& before, const Evidence& after) {
    const ConfigOutline old_files(before);
    const ConfigOutline new_files(after);
    ConfigDifference difference{.in_nodes = old_files.nodes != new_files.nodes,
                                .in_partitions = old_files.partitions != new_files.partitions};
    std::vector<std::pair<std::string, std::string>> changed;
    std::ranges::set_symmetric_difference(old_files.settings, new_files.settings, std::back_inserter(changed));
    for (const auto& [key, value] : changed) {
        difference.keys.insert(key);
    }
    return difference;
}

std::vector<std::string> steps_to_apply(const ConfigDifference& difference, std::span<const NodeChange> nodes,
                                        std::vector<std::string> to_drain, const SlurmConf& conf, Release release) {
    const auto changes_one_of = [&](std::string_view keys) {
        return std::ranges::any_of(split_words(keys),
                                   [&](std::string_view key) { return difference.keys.contains(std::string(key)); });
    };
    const bool needs_restart =
        changes_one_of(keys_never_reread) || (!release.has(behaviour::reconfigure_restarts_daemons) &&
                                              (difference.in_nodes || changes_one_of(keys_once_not_reread)));
    std::vector<std::string> steps;
    if (!to_drain.empty()) {
        steps.push_back(
            fmt::format("scontrol update NodeName={} State=DRAIN Reason=change, and wait for the jobs there to end",
                        shell_quoted(fold_hosts(to_drain))));
    }
    steps.emplace_back(conf.lists("SlurmctldParameters", "enable_configless")
                           ? "copy the files to the controller, and to each host that does not fetch them"
                           : "copy the files to every host");
    if (needs_restart) {
        steps.insert(steps.end(), {"stop slurmctld", "restart slurmd on every node", "start slurmctld"});
    } else {
        steps.emplace_back("scontrol reconfigure");
    }
    std::set<std::string> to_resume(to_drain.begin(), to_drain.end());
    for (const NodeChange& change : nodes) {
        const bool is_sound =
            change.after && change.after->state != NodeState::drained && change.after->state != NodeState::down;
        for (const std::string& node : change.nodes) {
            if (!is_sound) {
                to_resume.erase(node);
            } else if (change.before && change.before->state == NodeState::drained &&
                       change.after->state == NodeState::idle) {
                to_resume.insert(node);
            }
        }
    }
    if (!to_resume.empty()) {
        steps.push_back(fmt::format("scontrol update NodeName={} State=RESUME",
                                    shell_quoted(fold_hosts({to_resume.begin(), to_resume.end()}))));
    }
    return steps;
}

}  // namespace gresly
