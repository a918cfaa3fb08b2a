#include "gresly/report/nodes.hpp"
#include "gresly/base/hostlist.hpp"
#include "gresly/base/redaction.hpp"
#include "gresly/cli/commands.hpp"
#include "gresly/cli/console.hpp"
#include "gresly/cli/evidence.hpp"
#include "gresly/diagnose/diagnosis.hpp"
#include "gresly/evidence/release.hpp"
#include "gresly/evidence/unmodelled.hpp"
#include "gresly/simulate/shown_states.hpp"

namespace gresly {

Result<int> run_nodes(const NodesArguments& arguments) {
    const Result<Inputs> inputs = load_evidence(arguments.evidence);
    if (!inputs) {
        return pass_on(inputs);
    }
    hide_secrets(*inputs->sources);
    const Evidence evidence = gather_evidence(*inputs);
    const ClusterEvidence& cluster = *evidence.cluster;
    const std::optional<Release> stated = evidence.release_or(arguments.evidence.release);
    std::vector<Unchecked> unchecked = unmodelled_in_cluster(evidence);
    std::erase_if(unchecked, [](const Unchecked& each) { return !affects_nodes(each.affects); });
    const Release release = stated.value_or(newest_of(cluster.config.releases));
    const SettledOutcome settled(simulate_cluster(cluster, release), cluster.slurm, *inputs->sources);
    const ClusterOutcome& outcome = settled.outcome();
    if (outcome.groups.empty() && !outcome.has_failure()) {
        return fail("the evidence defines no nodes: add slurm.conf, or the output of 'scontrol show node'");
    }
    if (!stated) {
        remark(fmt::format("the evidence does not show the Slurm release, so this is for {}; --slurm names another",
                           release.name()));
    } else if (!stated->is_in_table()) {
        remark(describe_stand_in(*stated));
    }
    if (!settled.shown_nodes().empty()) {
        remark(fmt::format("not all files of {} were seen, so this is what Slurm shows now",
                           fold_hosts(settled.shown_nodes())));
    }
    return print_result(arguments.format == Format::json
                            ? nodes_as_json(outcome, cluster.slurm, stated, unchecked, *inputs->sources)
                            : nodes_as_text(outcome, cluster.slurm, unchecked, *inputs->sources),
                        settled.has_failure() ? exit_fault_found : exit_clean);
}

}  // namespace gresly
