#include "gresly/diagnose/rules/config/kills.hpp"

#include "gresly/base/hostlist.hpp"
#include "gresly/diagnose/rules/requests/limit_text.hpp"

#include "gresly/base/wording.hpp"
#include <fmt/format.h>

namespace gresly {

Finding finding_on_casualties(const Casualties& casualties) {
    const std::string nodes = shell_quoted(fold_hosts(casualties.nodes));
    return {
        .rule = RuleId::change_kills_jobs,
        .message = fmt::format("{}, so when slurmctld reads this file it kills {}", casualties.cause,
                               casualties.jobs.empty() ? "running jobs there"
                                                       : "the running " + describe_jobs(casualties.jobs)),
        .nodes = casualties.nodes,
        .at = {{casualties.at, "differs from the running cluster"}},
        .notes = {"a batch job that allows it is requeued, and starts again from its beginning"},
        .fix = Fix{fmt::format(
            "first run scontrol update NodeName={} State=DRAIN Reason=change, and wait for the jobs to end", nodes)}};
}

void diagnose_kills(const Context& context, Findings& findings) {
    const ConfigEvidence& config = context.cluster.config;
    const SlurmConf* conf = config.controller.slurm;
    // The controller's own copy is set aside where scontrol shows that another is in force.
    for (const auto& [host, own] : config.hosts) {
        conf = !conf->is_complete() && own.slurm->controller == host ? own.slurm : conf;
    }
    for (const Casualties& casualties : casualties_of(*conf, SlurmConf(), context.cluster.slurm, context.release)) {
        Finding finding = finding_on_casualties(casualties);
        finding.severity = Severity::warning;
        finding.assume("this is the file that slurmctld will read next, and the jobs still run then");
        findings.add(std::move(finding));
    }
}

}  // namespace gresly
