#include "gresly/host/probe.hpp"
#include "gresly/cli/commands.hpp"
#include "gresly/cli/console.hpp"
#include "gresly/diagnose/probed.hpp"
#include "gresly/report/probe.hpp"

namespace gresly {

Result<int> run_probe(const ProbeArguments& arguments) {
    const ProbedRank rank =
        probe_this_process({.root = arguments.root, .timeout = std::chrono::seconds(arguments.timeout_seconds)});
    const std::optional<Finding> fault = fault_of(rank);
    // A task that fails can make srun end the others before they have printed.
    return print_result(arguments.format == Format::json ? probe_as_json(rank, fault) : probe_as_text(rank, fault),
                        exit_clean);
}

}  // namespace gresly
