#include "gresly/diagnose/rules/requests/old_command.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/read/logs/catalogue.hpp"

#include <fmt/core.h>

namespace gresly {

std::optional<OldCommand> old_command_in(std::string_view line) {
    static const Pattern unknown(later_gpu_option_pattern);
    const std::string_view option = unknown.group_in(line);
    if (option.empty()) {
        return std::nullopt;
    }
    return OldCommand{
        .option = option,
        .message = fmt::format("the command does not know --{}, so it is from a Slurm before 19.05", option),
        .advice = "leave the option out and ask for each node's GPUs with --gres=gpu:COUNT, or use a later Slurm"};
}

}  // namespace gresly
