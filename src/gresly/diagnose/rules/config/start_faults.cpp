#include "gresly/diagnose/rules/config/rules.hpp"
#include "gresly/simulate/cluster.hpp"

#include <array>
#include <fmt/format.h>
#include <map>

namespace gresly {
namespace {

Finding explain_start_fault(const StartFault& fault) {
    using enum SymptomKind;
    constexpr std::array rules{RuleId::plugin_or_flag_unknown, RuleId::removed_option, RuleId::key_too_new,
                               RuleId::settings_conflict, RuleId::topology_invalid};
    constexpr std::array daemons{"slurmctld", "slurmd", "Slurm"};
    Finding finding{.rule = rules.at(static_cast<std::size_t>(fault.kind)),
                    .message = fmt::format("{}, so {} does not start", fault.cause,
                                           daemons.at(static_cast<std::size_t>(fault.stops))),
                    .at = {{fault.at, "refused"}},
                    .predicts = {setting_refused, config_refused, daemon_failed, option_removed, nodes_unavailable},
                    .fix = Fix{fault.remedy},
                    .then = std::string(after_changing_slurm_conf)};
    if (fault.other.has_source()) {
        finding.at.push_back({fault.other, "together with this"});
    }
    if (fault.kind == StartFault::Kind::misspelt) {
        finding.fix = Fix{"write " + fault.remedy, false, {{fault.at, fault.remedy}}};
        finding.assume("your build of Slurm does not add that name");
    }
    return finding;
}

}  // namespace

void diagnose_start_faults(const Context& context, Findings& findings) {
    std::map<std::string_view, Finding> found;
    for (const StartFault& fault : context.registration.controller.start_faults) {
        found.emplace(fault.cause, explain_start_fault(fault));
    }
    for (const NodeGroup& group : context.registration.groups) {
        if (const auto* const refused = group.registration.find<node_reason::SettingRefused>()) {
            Finding& finding =
                found.try_emplace(refused->fault.cause, explain_start_fault(refused->fault)).first->second;
            std::ranges::move(group.names(), std::back_inserter(finding.nodes));
        }
    }
    for (auto& [cause, finding] : found) {
        findings.add(std::move(finding));
    }
}

}  // namespace gresly
