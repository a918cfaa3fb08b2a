#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/context.hpp"

#include <fmt/core.h>

namespace gresly {

namespace {

/// The controller reads a node's Gres= when it starts.
std::optional<Finding> find_unread_declaration(const Context& context) {
    const SlurmConf& conf = *context.cluster.config.controller.slurm;
    using enum SymptomKind;
    if (context.saw(invalid_gres) == nullptr && context.saw(configuration_unavailable) == nullptr) {
        return std::nullopt;
    }
    for (const ReportedNode& node : context.cluster.slurm.nodes) {
        const NodeLine* const line = conf.node(node.name);
        if (line != nullptr && line->count_of("gpu") > 0 && conf.has_gres_type("gpu") && node.gres.is_absent() &&
            node.state.value_or(node_in_service).takes_jobs()) {
            return Finding{
                .message =
                    fmt::format("slurmctld is not running with this slurm.conf: it knows of no GPU on {}", node.name),
                .at = {{line->gres->at, "declared here"}, {node.gres.at(), "what the controller has"}},
                .predicts = {configuration_unavailable, invalid_gres, node_without_gres},
                .fix = Fix{.summary = "copy this slurm.conf to every host, then restart slurmctld and slurmd"},
                .assumes = {"the listing is as new as the file"}};
        }
    }
    return std::nullopt;
}

const Check<Context> unread_declaration_check{RuleId::config_out_of_sync, find_unread_declaration};

}  // namespace

}  // namespace gresly
