#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/config/copies.hpp"
#include "gresly/diagnose/rules/config/rules.hpp"
#include "gresly/evidence/cluster.hpp"

#include <algorithm>

namespace gresly {
namespace {

/// The settings that keep jobs from being confined, and the edits that would confine them.
struct Gaps {
    std::vector<Label> at;
    std::vector<Edit> edits;
};

void find_gap_in_cgroup_conf(const Context& context, const CgroupConf& conf, Gaps& gaps) {
    if (conf.constrain_devices && !conf.constrain_devices->value) {
        gaps.at.push_back({conf.constrain_devices->at, "turned off"});
        gaps.edits.push_back({conf.constrain_devices->at, "yes"});
    } else if (!conf.constrain_devices && conf.is_complete()) {
        gaps.at.push_back(
            {conf.settings.empty() ? conf.at : conf.settings.back().at, "no ConstrainDevices=yes in this file"});
        gaps.edits.push_back(add_line_after(context.sources, conf.at, "ConstrainDevices=yes"));
    }
}

void find_gap_in_slurm_conf(const Context& context, const SlurmConf& conf, Gaps& gaps) {
    const Setting* const plugins = conf.find("TaskPlugin");
    if (plugins != nullptr && !contains(plugins->value, "cgroup")) {
        gaps.at.push_back({plugins->value_at, "no task/cgroup, without which cgroup.conf confines nothing"});
        gaps.edits.push_back(contains(plugins->value, "none") ? Edit{plugins->value_at, "task/cgroup"}
                                                              : Edit{plugins->value_at.before(), "task/cgroup,"});
    } else if (plugins == nullptr && conf.presence == Presence::whole) {
        gaps.at.push_back({conf.at, "no TaskPlugin=task/cgroup in this file"});
        gaps.edits.push_back(add_setting(context, conf, "TaskPlugin=task/cgroup,task/affinity"));
    }
}

void find_gap_in_shown_settings(const ReportedValues& settings, Gaps& gaps) {
    if (const auto* const shown = settings.find("ConstrainDevices"); shown != nullptr && shown->value == "no") {
        gaps.at.push_back({shown->at, "turned off"});
    }
    if (const auto* const shown = settings.find("TaskPlugin"); shown != nullptr && !contains(shown->value, "cgroup")) {
        gaps.at.push_back({shown->at, "no task/cgroup"});
    }
}

bool may_have_gpus(const SameNodes& nodes) {
    const NodeLine* const line = nodes.setup.definition;
    return line == nullptr ? !nodes.setup.gres_lines.empty() : line->count_of("gpu") > 0;
}

}  // namespace

void diagnose_device_constraint(const Context& context, Findings& findings) {
    const ClusterEvidence& cluster = context.cluster;
    const bool has_shown = context.saw(SymptomKind::foreign_gpus_visible) != nullptr;
    const auto gpu_node = std::ranges::find_if(cluster.nodes, may_have_gpus);
    if (gpu_node == cluster.nodes.end() && !has_shown) {
        return;
    }
    const HostConfig& config = gpu_node == cluster.nodes.end() ? cluster.config.common : gpu_node->setup.config;
    Gaps gaps;
    find_gap_in_cgroup_conf(context, *config.cgroup, gaps);
    find_gap_in_slurm_conf(context, *config.slurm, gaps);
    if (gaps.at.empty() && !context.fixes_applied) {
        find_gap_in_shown_settings(cluster.slurm.settings, gaps);
    }
    // Many sites choose this. One that has asked for confinement does not know that it lacks it.
    const Given<bool>& wish = config.cgroup->constrain_devices;
    const bool is_wished_for = wish && wish->value;
    if (gaps.at.empty() || (!has_shown && !is_wished_for)) {
        return;
    }
    if (is_wished_for) {
        gaps.at.push_back({wish->at, "this has no effect"});
    }
    Finding finding{.rule = RuleId::devices_not_constrained,
                    .severity = Severity::note,
                    .message = "jobs are not confined to their GPUs, so any job can use every GPU of its node",
                    .at = std::move(gaps.at),
                    .fix = Fix{"set TaskPlugin=task/cgroup in slurm.conf and ConstrainDevices=yes in cgroup.conf"}};
    if (has_shown) {
        finding.severity = Severity::error;
        finding.predicts = {SymptomKind::foreign_gpus_visible, SymptomKind::no_gpu_visible, SymptomKind::device_busy};
        finding.fix->edits = std::move(gaps.edits);
        finding.then = after_changing_slurm_conf;
    }
    findings.add(std::move(finding));
}

}  // namespace gresly
