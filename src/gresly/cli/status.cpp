#include "gresly/report/status.hpp"
#include "gresly/base/hostlist.hpp"
#include "gresly/base/redaction.hpp"
#include "gresly/cli/commands.hpp"
#include "gresly/cli/console.hpp"
#include "gresly/cli/evidence.hpp"
#include "gresly/evidence/release.hpp"
#include "gresly/simulate/cluster.hpp"

namespace gresly {
namespace {

std::string formatted(const ClusterStatus& status, Format format, std::optional<Release> release,
                      const SourceSet& sources) {
    switch (format) {
    case Format::json: return status_as_json(status, release, sources);
    case Format::prometheus: return status_as_prometheus(status);
    case Format::html: return status_as_html(status, sources);
    default: return status_as_text(status, sources, output_style());
    }
}

}  // namespace

Result<int> run_status(const StatusArguments& arguments) {
    const Result<std::vector<std::string>> nodes =
        arguments.nodes.empty() ? std::vector<std::string>() : expand_hostlist(arguments.nodes);
    if (!nodes) {
        return fail("--nodelist: {}", nodes.error().message);
    }
    auto loaded = load_inputs(arguments.evidence,
                              {.interest = Interest::load, .fleet = {.timeout_seconds = arguments.timeout_seconds}});
    if (!loaded) {
        return pass_on(loaded);
    }
    hide_secrets(*loaded->inputs.sources);
    const Evidence evidence = gather_cluster_evidence(loaded->inputs);
    const std::optional<Release> stated = evidence.release_or(arguments.evidence.release);
    const Release release = stated.value_or(newest_of(evidence.cluster->config.releases));
    const JobSimulator simulator(evidence, simulate_cluster(*evidence.cluster, release), release);
    return status_of(evidence, simulator, release, {arguments.partition, arguments.type, *nodes},
                     arguments.format == Format::html)
        .and_then([&](const ClusterStatus& status) {
            return print_result(formatted(status, arguments.format, stated, *loaded->inputs.sources),
                                arguments.strict && status.count(GpuState::out) > 0 ? exit_fault_found : exit_clean);
        });
}

}  // namespace gresly
