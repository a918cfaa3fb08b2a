#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gresly {

/// A command from before 19.05, given away by a GPU option that it does not know.
struct OldCommand {
    /// Without its dashes.
    std::string_view option;
    std::string message;
    std::string advice;
};

std::optional<OldCommand> old_command_in(std::string_view line);

}  // namespace gresly
