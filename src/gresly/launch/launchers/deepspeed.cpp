#include "gresly/base/text.hpp"
#include "gresly/launch/launchers/known.hpp"
#include "gresly/launch/options.hpp"

namespace gresly {

std::optional<ChildCommand> deepspeed_command(const Invocation& call) {
    if (!is_among(call.entry.name, "deepspeed deepspeed.launcher.runner")) {
        return std::nullopt;
    }
    const ProgramOptions options = ProgramOptions::with_flags(
        call.entry.arguments, "module no-python no-local-rank no-ssh no-ssh-check force-multi save-pid "
                              "elastic-training bind-cores-to-rank quiet q");
    Launcher launcher{.framework = Framework::deepspeed,
                      .name = "deepspeed",
                      .at = call.entry.at,
                      .nodes = Fact<int>::absent(call.entry.at),
                      .workers = options.number("num-gpus num-accelerators")};
    if (options.find("no-ssh") != nullptr) {
        launcher.nodes = or_else(options.number("num-nodes"), {});
        launcher.node_rank = options.rank("node-rank");
        launcher.heeds_node_rank = Fact<bool>::known(true, {});
    }
    ChildCommand result{
        .command = options.operands(),
        .unchecked = options.other_than("num-gpus num-accelerators num-nodes node-rank no-ssh include i",
                                        "module no-python no-local-rank no-ssh-check save-pid quiet q master-port "
                                        "master-addr ssh-port enable-each-rank-log bind-cores-to-rank bind-core-list")};
    // With --include it ignores the list that it inherits, and writes its own.
    const auto* include = options.find("include i");
    if (include != nullptr && include->value.view().starts_with("localhost:")) {
        const ShellText list = include->value.slice(std::string_view("localhost:").size());
        const auto count = static_cast<int>(split(list.view(), ',').size());
        launcher.workers = list.is_known() ? Fact<int>::known(count, list.span()) : Fact<int>();
        result.variables.push_back({"CUDA_VISIBLE_DEVICES", list, include->at});
    } else if (launcher.workers.is_absent()) {
        const bool takes_all =
            options.find("hostfile H include i exclude e") == nullptr && call.visible_gpus.or_zero() > 0;
        launcher.workers = takes_all ? Fact<int>::assumed(call.visible_gpus.or_zero()) : Fact<int>();
    }
    result.launcher = std::move(launcher);
    return result;
}

}  // namespace gresly
