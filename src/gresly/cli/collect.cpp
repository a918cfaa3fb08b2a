#include "gresly/base/wording.hpp"
#include "gresly/cli/commands.hpp"
#include "gresly/cli/console.hpp"
#include "gresly/cli/live.hpp"
#include "gresly/collect/save.hpp"

#include <set>

namespace gresly {

Result<int> run_collect(const CollectArguments& arguments) {
    if (const Result<> made = make_evidence_folder(arguments.folder); !made) {
        return pass_on(made);
    }
    Inputs inputs;
    const ThisHost here = gather_this_host(inputs, Interest::all_for_later, arguments.fleet.timeout_seconds);
    const auto silent = gather_other_hosts(inputs, arguments.fleet, here);
    if (!silent) {
        return pass_on(silent);
    }
    remark_on_skipped(inputs);
    if (inputs.documents.empty()) {
        return fail("found no Slurm and no GPU, so there is nothing to collect");
    }
    if (const Result<> saved = save_evidence(inputs, arguments.folder); !saved) {
        return pass_on(saved);
    }
    std::set<std::string_view> hosts;
    for (const Document& document : inputs.documents) {
        hosts.insert(document.host);
    }
    remark(fmt::format("wrote {} of {} to {}", counted(std::ssize(inputs.documents), "file"),
                       counted(std::ssize(hosts), "host"), arguments.folder));
    return exit_clean;
}

}  // namespace gresly
