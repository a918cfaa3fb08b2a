#include "gresly/diagnose/ruled_out.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/diagnose/rules/requests/gres_text.hpp"
#include "gresly/evidence/cluster.hpp"
#include "gresly/evidence/submissions.hpp"

#include <algorithm>

namespace gresly {
namespace {

void rule_out_by_jobs(const Inputs& inputs, const std::vector<Submission>& jobs, std::set<std::string_view>& causes) {
    static const Pattern container("--container-|apptainer|singularity|docker|enroot|podman|shifter");
    const auto asks_for_some = [](const Submission& job) { return gpu_setting_of(job.request) != nullptr; };
    const auto has_no_container = [&](const Submission& job) {
        return !job.partial && job.script != SourceId::none && !container.occurs_in(inputs.sources->text(job.script));
    };
    if (!jobs.empty() && std::ranges::all_of(jobs, asks_for_some)) {
        causes.insert({"gpu-not-requested", "directive-ignored"});
    }
    if (!jobs.empty() && std::ranges::all_of(jobs, has_no_container)) {
        causes.insert("container-without-gpu");
    }
}

void rule_out_by_nodes(const std::vector<SameNodes>& all, std::set<std::string_view>& causes) {
    std::vector<const NodeSetup*> nodes;
    for (const SameNodes& same : all) {
        if (same.setup.definition == nullptr || same.setup.definition->count_of("gpu") > 0) {
            nodes.push_back(&same.setup);
        }
    }
    const auto is_supplied = [](const NodeSetup* node) { return !node->gres_lines.empty() || node->autodetect(); };
    const auto detects_nothing = [](const NodeSetup* node) {
        return node->config.gres->is_complete() && !node->autodetect();
    };
    if (!nodes.empty() && std::ranges::all_of(nodes, is_supplied)) {
        causes.insert({"gres-conf-misses-node", "gpu-without-file"});
    }
    if (!nodes.empty() && std::ranges::all_of(nodes, detects_nothing)) {
        causes.insert({"autodetect-unavailable", "autodetect-type-mismatch", "driver-mismatch"});
    }
}

}  // namespace

std::set<std::string_view> ruled_out_causes(const Inputs& inputs, const ClusterEvidence& cluster) {
    std::set<std::string_view> causes;
    rule_out_by_jobs(inputs, gather_submissions(inputs, cluster.slurm).jobs, causes);
    rule_out_by_nodes(cluster.nodes, causes);
    return causes;
}

}  // namespace gresly
