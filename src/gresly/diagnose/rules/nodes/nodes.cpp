#include "gresly/diagnose/rules/nodes/folding.hpp"
#include "gresly/diagnose/rules/nodes/rules.hpp"
#include "gresly/simulate/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

namespace gresly {
namespace {

/// For a failure that no other rule knows the cause of.
NodeFinding find_other_failure(const NodeCase& node) {
    if (!node.fails()) {
        return std::nullopt;
    }
    const std::string& reason = node.registration.reason;
    const Span line = node.setup.gres_lines.empty() ? Span() : node.setup.gres_lines.front()->at;
    return node.failure(RuleId::registration_fails,
                        reason.empty() ? "Slurm refuses these settings" : fmt::format("Slurm finds \"{}\"", reason),
                        {node.declaration(), {line, "the node's first line of gres.conf"}});
}

/// A cause comes before the faults that it could pass for, and the first error ends the search.
constexpr std::array node_rules{
    find_hanging_driver,
    find_unserved_files,
    find_stale_definition,
    find_stale_gres_conf,
    find_malformed_entry,
    find_unlisted_entry,
    find_unlisted_line,
    find_refused_record,
    find_conflicting_flags,
    find_lost_gpu,
    find_missing_device,
    find_split_mig_instances,
    find_repeated_device,
    find_failed_detection,
    find_detection_mismatch,
    find_missing_lines,
    find_stray_lines,
    find_gpus_without_file,
    find_type_mismatch,
    find_undeclared_mig,
    find_undetected_type,
    find_too_few_gpus,
    find_undeclared_gpus,
    find_dropped_gpus,
    find_shared_fault,
    find_node_too_small,
    find_invalid_cores,
    find_invalid_links,
    find_lacking_restricted_cores,
    find_unused_gpus,
    find_other_failure,
    find_unmade_device,
    find_foreign_device,
    find_listed_mig_parent,
    find_count_only_gpus,
    find_wrong_model,
    find_wrong_order,
    find_unfit_flags,
    find_distant_cores,
    find_unused_resources,
    find_count_filled_in,
    find_node_without_cpus,
    find_type_in_other_case,
};

/// The errors that the rules about the files have reported. What a node does after one is its consequence.
class ConfigErrors {
public:
    explicit ConfigErrors(const Findings& findings) {
        for (const Finding& finding : findings.list) {
            if (finding.severity != Severity::error) {
                continue;
            }
            places_.insert(finding.at.front().at);
            for (const Edit& edit : finding.fix ? finding.fix->edits : std::vector<Edit>{}) {
                places_.insert(edit.at);
            }
        }
    }

    [[nodiscard]] bool touch(const NodeSetup& setup) const {
        const SlurmConf& conf = *setup.config.slurm;
        const Setting* const types = places_.empty() ? nullptr : conf.find("GresTypes");
        // A gres.conf can be garbled so that no line of it is left.
        const GresConf& gres = *setup.config.gres;
        const auto is_in_gres_conf = [&](Span place) { return std::ranges::count(gres.sources, place.source) > 0; };
        return (types != nullptr && lie_in(types->at)) ||
               (gres.lines.empty() && gres.settings.empty() && std::ranges::any_of(places_, is_in_gres_conf)) ||
               (setup.definition != nullptr && lie_in(setup.definition->at)) ||
               (!conf.gres_types && lie_in(conf.nodes.empty() ? conf.at : conf.nodes.front().at)) ||
               std::ranges::any_of(setup.gres_lines, [&](const GresLine* line) { return lie_in(line->at); });
    }

private:
    [[nodiscard]] bool lie_in(Span line) const {
        const auto next = places_.lower_bound(line.before());
        return next != places_.end() && line.contains(*next);
    }

    std::set<Span> places_;
};

/// Whether anything was found.
bool run_rules(const NodeCase& node, const SameNodes& member, FoldedFindings& folded) {
    bool found = false;
    for (const NodeRule rule : node_rules) {
        const NodeFinding finding = rule(node);
        if (finding && !finding->at.empty()) {
            found = true;
            folded.add(rule, *finding, node.registration, member);
            if (finding->severity == Severity::error) {
                break;
            }
        }
    }
    return found;
}

}  // namespace

void diagnose_nodes(const Context& context, Findings& findings) {
    const ClusterSurvey survey(context);
    const ConfigErrors config_errors(findings);
    FoldedFindings folded(context, survey);
    // Nodes whose hardware is known go first, since the others join their findings.
    for (const bool with_hardware : {true, false}) {
        for (const NodeGroup& group : context.registration.groups) {
            if (group.setup().machine->gpus.is_known() != with_hardware ||
                group.registration.find<node_reason::FileRefused>() != nullptr ||
                group.registration.find<node_reason::SettingRefused>() != nullptr ||
                group.registration.find<node_reason::GresTypesLackGpu>() != nullptr) {
                continue;
            }
            for (const SameNodes* const member : group.members) {
                if (config_errors.touch(member->setup)) {
                    continue;
                }
                const NodeCase node{context, survey, group.registration, member->setup, member->names};
                // Members differ only in their names and in what was logged of them.
                if (!run_rules(node, *member, folded) && context.symptoms.empty()) {
                    break;
                }
            }
        }
    }
    folded.report(findings);
}

}  // namespace gresly
