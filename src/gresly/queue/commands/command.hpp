#pragma once

#include "gresly/queue/queue.hpp"

#include <optional>
#include <string>
#include <vector>

namespace gresly {

/// Runs the command that `words[0]` names, and gives its exit status. Nothing if the queue has no such command.
std::optional<int> run_in_queue(const std::vector<std::string>& words, const QueueServices& services);

/// Sets up this machine's queue or, given paths, a rehearsal, and gives the shell code that switches to it.
Result<std::string> queue_shell_code(const Rehearsal& rehearsal, const QueueServices& services);

}  // namespace gresly
