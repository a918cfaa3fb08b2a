#include "gresly/evidence/unmodelled.hpp"

#include "gresly/base/text.hpp"
#include "gresly/catalogue/coverage.hpp"

#include <fmt/core.h>

#include "gresly/catalogue/setting_values.hpp"
#include <algorithm>

namespace gresly {

namespace {

void add_setting(KeyScope scope, std::string_view key, std::string_view value, Span at, std::vector<Unchecked>& found) {
    if (const Unmodelled* const row = unmodelled_setting(scope, key, value)) {
        found.push_back({fmt::format("{}={:.60} {}", key, value, row->effect), row->affects, at});
    }
}

void add_includes(const ConfigFile& file, std::vector<Unchecked>& found) {
    for (const SyntaxFault& fault : file.faults) {
        if (fault.kind == SyntaxFaultKind::include_unseen) {
            found.push_back(
                {.what = fmt::format("the included {} is not in the evidence", fault.subject), .at = fault.at});
        }
    }
}

/// One that looks like a slip is a fault. A site's own job_submit plugin is listed as that.
void add_unknown_words(const Setting& setting, std::vector<Unchecked>& found) {
    for (const SettingWord& word : words_of_setting(setting.key, setting.value)) {
        if (!word.known_on && word.remedy.empty() && word.key->key != "JobSubmitPlugins") {
            found.push_back(
                {fmt::format("gresly does not know {:.40} as a value of {}; if Slurm does not either, it exits",
                             word.text, word.key->key),
                 Affects::cluster, setting.at});
        }
    }
}

}  // namespace

std::vector<Unchecked> unmodelled_in_cluster(const Evidence& evidence) {
    const ClusterEvidence& cluster = *evidence.cluster;
    const SlurmConf& conf = *cluster.config.controller.slurm;
    std::vector<Unchecked> found = evidence.unread;
    // A script that no setting loads has no effect, and one that a setting loads is listed with that.
    std::erase_if(found, [&](const Unchecked& file) {
        const bool is_lua = file.what.starts_with("job_submit.lua") || file.what.starts_with("cli_filter.lua");
        return is_lua && conf.is_complete();
    });
    for (const auto& file : cluster.config.files) {
        add_includes(*file, found);
    }
    for (const Setting& setting : conf.settings) {
        if (conf.find(setting.key) == &setting) {
            add_setting(KeyScope::slurm_conf, setting.key, setting.value, setting.at, found);
            add_unknown_words(setting, found);
        }
    }
    for (const Setting& setting : conf.unmodelled) {
        add_setting(KeyScope::node, setting.key, setting.value, setting.at, found);
    }
    for (const auto& [key, text] : cluster.slurm.settings.entries) {
        // scontrol shows a MaxNodeCount where none is set.
        if (!conf.is_complete() && conf.find(key) == nullptr && key != "MaxNodeCount") {
            add_setting(KeyScope::slurm_conf, key, text.value, text.at, found);
        }
    }
    const TopologyListing& topology = cluster.slurm.topology;
    std::erase_if(found, [&](const Unchecked& each) {
        return !topology.units.empty() && each.what.starts_with("TopologyPlugin=");
    });
    if (topology.unread.has_source()) {
        found.push_back({"gresly does not read this part of the topology", Affects::placement, topology.unread});
    }
    return found;
}

std::vector<Unchecked> unmodelled_for_job(const ClusterEvidence& cluster, const Request& request,
                                          std::span<const std::string> partitions) {
    std::vector<Unchecked> found;
    for (const GivenOption& setting : request.settings) {
        if (setting.option == Option::foreign) {
            found.push_back({fmt::format("--{} is not an option of Slurm's; a site's plugin may take it", setting.name),
                             Affects::request, setting.at});
        } else if (const Unmodelled* const row = unmodelled_option(setting.name, setting.value.text)) {
            found.push_back({fmt::format("{:.80} {}", setting.spelling(), row->effect), row->affects, setting.at});
        } else if ((setting.option == Option::nodelist || setting.option == Option::exclude) &&
                   contains(setting.value.text, "/")) {
            found.push_back({fmt::format("--{} names a file of nodes, which was not read", setting.name),
                             Affects::placement, setting.at});
        }
    }
    const std::vector<PartitionLine>& lines = cluster.config.controller.slurm->partitions;
    for (const std::string& name : partitions) {
        const auto line =
            std::ranges::find_if(lines, [&](const PartitionLine& each) { return each.name.value == name; });
        const auto shown = std::ranges::find(cluster.slurm.partitions, name, &ReportedPartition::name);
        if (line != lines.end()) {
            for (const Setting& setting : line->settings) {
                if (line->find(setting.key) == &setting) {
                    add_setting(KeyScope::partition, setting.key, setting.value, setting.at, found);
                }
            }
        } else if (shown != cluster.slurm.partitions.end()) {
            for (const auto& [key, text] : shown->values.entries) {
                add_setting(KeyScope::partition, key, text.value, text.at, found);
            }
        }
    }
    return found;
}

}  // namespace gresly
