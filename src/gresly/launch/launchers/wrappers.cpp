#include "gresly/launch/launchers/known.hpp"
#include "gresly/launch/options.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

struct Wrapper {
    std::string_view names;
    /// The word after its name that makes it run a command.
    std::string_view subcommand;
    std::string_view options_with_values;
    /// Operands before the command.
    std::size_t skipped = 0;
    /// If there are any, all other options take a value.
    std::string_view flags;
};

constexpr std::array<Wrapper, 13> wrappers{{
    {"nohup command setsid sudo unbuffer", "", "u"},
    {"time", "", "f o"},
    {"nice", "", "n"},
    {"stdbuf", "", "i o e"},
    {"timeout", "", "s k signal kill-after", 1},
    {"taskset", "", "", 1},
    {"numactl", "", "C N m p i physcpubind cpunodebind membind preferred interleave"},
    {"shifter", "", "image module volume workdir"},
    {"conda mamba micromamba", "run", "n p name prefix cwd"},
    {"uv poetry pixi pipenv pdm", "run", "e p environment python with extra group project directory env-file"},
    // Nearly all options of these take a value.
    {"nsys", "profile", "", 0, "h help"},
    {"ncu", "", "", 0, "f force-overwrite nvtx csv quiet call-stack open-in-ui h help"},
    {"compute-sanitizer", "", "", 0, "h help"},
}};

ChildCommand env_command(std::span<const ShellWord> arguments) {
    const ProgramOptions options = ProgramOptions::with_values(arguments, "u unset C chdir");
    ChildCommand result{
        .command = options.operands(),
    };
    if (const auto* const clears = options.find("i ignore-environment")) {
        result.clears_environment = clears->at;
    }
    for (const ProgramOptions::Given& option : options.all()) {
        if (is_among(option.name, "u unset")) {
            result.variables.push_back({.name = std::string(option.value.view()), .at = option.at});
        }
    }
    for (; !result.command.empty(); result.command = result.command.subspan(1)) {
        std::optional<VariableSetting> setting = setting_in(result.command[0].value, result.command[0].at);
        if (!setting) {
            break;
        }
        result.variables.push_back(std::move(*setting));
    }
    return result;
}

}  // namespace

std::optional<ChildCommand> wrapper_command(const Invocation& call) {
    std::span<const ShellWord> arguments = call.entry.arguments;
    if (arguments.empty() || (call.entry.name == "command" && arguments[0].value.view().starts_with('-'))) {
        return std::nullopt;
    }
    if (call.entry.name == "env") {
        return env_command(arguments);
    }
    const auto* wrapper =
        std::ranges::find_if(wrappers, [&](const Wrapper& row) { return is_among(call.entry.name, row.names); });
    if (wrapper == wrappers.end() ||
        (!wrapper->subcommand.empty() && arguments[0].value.view() != wrapper->subcommand)) {
        return std::nullopt;
    }
    arguments = arguments.subspan(wrapper->subcommand.empty() ? 0 : 1);
    arguments = (wrapper->flags.empty() ? ProgramOptions::with_values(arguments, wrapper->options_with_values)
                                        : ProgramOptions::with_flags(arguments, wrapper->flags))
                    .operands();
    return ChildCommand{.command = arguments.subspan(std::min(wrapper->skipped, arguments.size()))};
}

}  // namespace gresly
