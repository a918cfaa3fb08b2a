#include "gresly/base/redaction.hpp"
#include "gresly/cli/commands.hpp"
#include "gresly/cli/console.hpp"
#include "gresly/cli/evidence.hpp"
#include "gresly/cli/live.hpp"
#include "gresly/collect/live_slurm.hpp"
#include "gresly/collect/load.hpp"
#include "gresly/diagnose/change.hpp"
#include "gresly/evidence/documents.hpp"
#include "gresly/host/detect.hpp"
#include "gresly/report/change.hpp"

#include <algorithm>
#include <cstdlib>

namespace gresly {
namespace {

Result<Inputs> load_side(const std::shared_ptr<SourceSet>& sources, const std::string& path) {
    Inputs side{sources};
    if (const Result<> loaded = load_paths(side, {&path, 1}); !loaded) {
        return pass_on(loaded);
    }
    recognise_documents(side);
    remark_on_skipped(side);
    return side;
}

}  // namespace

Result<int> run_diff(const DiffArguments& arguments) {
    Result<Inputs> cluster = arguments.cluster.paths.empty() ? Inputs() : load_evidence(arguments.cluster);
    if (!cluster) {
        return pass_on(cluster);
    }
    if (arguments.cluster.paths.empty()) {
        ::unsetenv("SLURM_TIME_FORMAT");
        add_controller_view(*cluster, this_host_name(), {.with_jobs = true});
        remark_on_skipped(*cluster);
    }
    const Result<Inputs> before = load_side(cluster->sources, arguments.before);
    const Result<Inputs> after = before ? load_side(cluster->sources, arguments.after) : before;
    if (!after) {
        return pass_on(after);
    }
    hide_secrets(*cluster->sources);
    return compare_configs(*before, *after, *cluster, arguments.cluster.release)
        .and_then([&](const ConfigChange& change) {
            const SourceSet& sources = *cluster->sources;
            const int status = std::ranges::count(change.diagnosis.findings, Severity::error, &Finding::severity) > 0
                                   ? exit_fault_found
                                   : exit_clean;
            switch (arguments.format) {
            case Format::json: return print_result(change_as_json(change, sources), status);
            case Format::github: return print_result(change_as_github(change, sources), status);
            default: return print_result(change_as_text(change, sources, output_style()), status);
            }
        });
}

}  // namespace gresly
