#include "gresly/base/text.hpp"
#include "gresly/launch/launchers/known.hpp"
#include "gresly/launch/options.hpp"

#include "gresly/engine/job/spread.hpp"
#include <algorithm>
#include <numeric>

namespace gresly {
namespace {

/// The ranks that the options put on each node. Absent if they leave that to the job's tasks.
Fact<int> ranks_per_node(const ProgramOptions& options, std::span<const std::string_view> mapping) {
    if (const Fact<int> each = options.number("N npernode ppn perhost"); !each.is_absent()) {
        return each;
    }
    if (const auto* one = options.find("pernode")) {
        return Fact<int>::known(1, one->at);
    }
    if (mapping.size() >= 3 && mapping[0] == "ppr" && mapping[2] == "node") {
        return options.find("map-by")->value.slice(4, 4 + mapping[1].size()).number();
    }
    const bool places_by_itself =
        options.find("H host hosts hostfile machinefile f rankfile rf npersocket") != nullptr ||
        (!mapping.empty() && is_among(mapping[0], "ppr seq rankfile"));
    return places_by_itself ? Fact<int>() : Fact<int>::absent({});
}

/// Open MPI, MPICH and Intel MPI fill each node's share of the job's tasks in turn, unless ranks are to go round the
/// nodes.
void spread_ranks(const Invocation& call, const ProgramOptions& options, Launcher& launcher) {
    const auto* const map = options.find("map-by");
    const std::vector<std::string_view> mapping = split(map != nullptr ? map->value.view() : "", ':');
    const Fact<int> each = ranks_per_node(options, mapping);
    const Fact<int> total = options.number("n np c");
    const auto nodes = static_cast<std::size_t>(call.job_nodes);
    launcher.is_cyclic = options.find("bynode rr") != nullptr || (!mapping.empty() && mapping[0] == "node");
    std::vector<std::int64_t> room(call.slots.begin(), call.slots.end());
    if (each.has_value() || (total.has_value() && (nodes == 1 || launcher.is_cyclic))) {
        room.assign(nodes, each.value_or(total.or_zero()));
    }
    const std::int64_t all = std::accumulate(room.begin(), room.end(), std::int64_t{0});
    if (room.empty() || (each.is_unknown() && (nodes != 1 || !total.has_value())) ||
        (total.is_unknown() && !each.has_value()) || total.or_zero() > all || std::ranges::min(room) < 1) {
        return;
    }
    std::int64_t left = total.or_zero() > 0 ? total.value() : all;
    for (const std::int64_t most : launcher.is_cyclic ? spread_evenly(left, room) : room) {
        launcher.spread.push_back(static_cast<int>(std::min(most, left)));
        left -= launcher.spread.back();
    }
    const Fact<int>& written = each.has_value() || nodes > 1 ? each : total;
    launcher.workers = written.value_or(-1) == launcher.spread.front()
                           ? written
                           : Fact<int>::assumed(launcher.spread.front(),
                                                total.or_zero() == launcher.spread.front() ? total.at() : Span{});
}

}  // namespace

std::optional<ChildCommand> mpirun_command(const Invocation& call) {
    if (!is_among(call.entry.name, "mpirun mpiexec mpiexec.hydra orterun horovodrun")) {
        return std::nullopt;
    }
    const ProgramOptions options =
        ProgramOptions::with_values(call.entry.arguments,
                                    "n np c N npernode npersocket ppn perhost H host hosts hostfile machinefile "
                                    "default-hostfile f rankfile rf map-by rank-by bind-to "
                                    "cpu-bind cpu-set cpu-list cpus-per-proc cpus-per-rank d depth x wdir wd path "
                                    "prefix launcher launcher-exec bootstrap bootstrap-exec "
                                    "rmk iface output output-filename outfile-pattern errfile-pattern prepend-pattern "
                                    "timeout display stdin tune am app configfile "
                                    "personality runtime-options report-uri report-pid preload-files envlist genvlist "
                                    "membind binding gtool localhost",
                                    "mca gmca omca prtemca pmixmca gpmixmca env genv");
    ChildCommand result{
        .command = options.operands(),
        .launcher = Launcher{.framework = Framework::mpirun,
                             .name = call.entry.name,
                             .at = call.entry.at,
                             .nodes = Fact<int>::absent(call.entry.at)},
        .unchecked = options.other_than(
            "n np c N npernode pernode ppn perhost map-by bynode rr x env genv",
            "mca gmca prtemca pmixmca bind-to cpu-bind cpu-set cpus-per-proc d depth wdir wd prefix launcher bootstrap "
            "iface "
            "output-filename timeout allow-run-as-root oversubscribe report-bindings display-map display-allocation "
            "tag-output timestamp-output l prepend-rank v verbose q quiet genvall envall "
            "output display path bycore byslot use-hwthread-cpus print-rank-map")};
    spread_ranks(call, options, *result.launcher);
    for (const ProgramOptions::Given& option : options.all()) {
        std::optional<VariableSetting> setting =
            option.key.empty() ? setting_in(option.value, option.at)
                               : VariableSetting{std::string(option.key.view()), option.value, option.at};
        if (setting && is_among(option.name, "x env genv")) {
            result.variables.push_back(std::move(*setting));
        }
    }
    // Several programs, each with a count of its own.
    if (std::ranges::any_of(result.command, [](const ShellWord& word) { return word.value.view() == ":"; })) {
        result.command = {};
        result.launcher->workers = {};
        result.launcher->spread.clear();
    }
    return result;
}

}  // namespace gresly
