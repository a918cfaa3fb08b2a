#include "gresly/base/text.hpp"
#include "gresly/launch/launchers/known.hpp"
#include "gresly/launch/options.hpp"

#include <algorithm>

namespace gresly {
namespace {

Fact<int> ranks_on_first_node(const Invocation& call, const ProgramOptions& options) {
    if (const Fact<int> each = options.number("N npernode ppn perhost"); !each.is_absent()) {
        return each;
    }
    const auto* mapping = options.find("map-by");
    if (mapping != nullptr) {
        const std::vector<std::string_view> fields = split(mapping->value.view(), ':');
        if (fields.size() >= 3 && fields[0] == "ppr" && fields[2] == "node") {
            return mapping->value.slice(4, 4 + fields[1].size()).number();
        }
    }
    const Fact<int> total = options.number("n np c");
    const bool places_by_itself =
        options.find("H host hosts hostfile machinefile f rankfile npersocket pernode") != nullptr;
    if (call.job_nodes == 1 && !total.is_absent()) {
        return total;
    }
    if (mapping != nullptr || places_by_itself || total.is_unknown() || !call.slots.has_value()) {
        return {};
    }
    // Open MPI and MPICH fill each node's share of the job's tasks in turn.
    return total.or_zero() > 0 && total.or_zero() < call.slots.or_zero()
               ? Fact<int>::assumed(total.or_zero(), total.at())
               : call.slots;
}

}  // namespace

std::optional<ChildCommand> mpirun_command(const Invocation& call) {
    if (!is_among(call.entry.name, "mpirun mpiexec mpiexec.hydra orterun horovodrun")) {
        return std::nullopt;
    }
    const ProgramOptions options = ProgramOptions::with_values(
        call.entry.arguments,
        "n np c N npernode npersocket ppn perhost H host hosts hostfile machinefile f rankfile map-by rank-by bind-to "
        "cpu-bind cpu-set cpus-per-proc d depth x wdir wd prefix launcher bootstrap iface output-filename timeout",
        "mca gmca prtemca pmixmca env genv");
    ChildCommand result{
        .command = options.operands(),
        .launcher = Launcher{.framework = Framework::mpirun,
                             .name = call.entry.name,
                             .at = call.entry.at,
                             .nodes = Fact<int>::absent(call.entry.at),
                             .workers = ranks_on_first_node(call, options)},
        .unchecked = options.other_than(
            "n np c N npernode ppn perhost map-by x",
            "mca gmca prtemca pmixmca bind-to cpu-bind cpu-set cpus-per-proc d depth wdir wd prefix launcher bootstrap "
            "iface "
            "output-filename timeout allow-run-as-root oversubscribe report-bindings display-map display-allocation "
            "tag-output timestamp-output l prepend-rank v verbose q quiet genvall envall")};
    for (const ProgramOptions::Given& option : options.all()) {
        std::optional<VariableSetting> setting = setting_in(option.value, option.at);
        if (setting && option.name == "x") {
            result.variables.push_back(std::move(*setting));
        }
    }
    // Several programs, each with a count of its own.
    if (std::ranges::any_of(result.command, [](const ShellWord& word) { return word.value.view() == ":"; })) {
        result.command = {};
        result.launcher->workers = {};
    }
    return result;
}

}  // namespace gresly
