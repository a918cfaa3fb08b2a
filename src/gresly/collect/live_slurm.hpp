#pragma once

#include "gresly/model/inputs.hpp"

#include <chrono>
#include <string>
#include <string_view>

namespace gresly {

/// The path of one of Slurm's own commands, past the local queue's of the same name. Empty if there is none.
std::string slurm_program(std::string_view name);

/// Whether this shell's sbatch and scontrol are the local queue's, as after `gresly env`.
bool shell_uses_local_queue();

/// Adds what a command printed. Findings point at it under the command's own words.
void add_command_output(Inputs& inputs, const std::string& command, std::string output, Document document);

/// What to ask the controller, beside its settings, nodes, partitions, topology and limits.
struct ControllerQuery {
    std::chrono::milliseconds timeout = std::chrono::seconds(20);
    /// All jobs. Reservations are always asked for with them.
    bool with_jobs = false;
    /// Limits that are not enforced too, which only an admin's check needs.
    bool with_idle_limits = false;
    /// Whose groups matter. Empty: the caller's.
    std::string user;
};

/// Adds the controller's view as `host`, this one, is shown it, in at most nine calls whatever the cluster's size. What
/// is not answered is added to `inputs.skipped`. Without an scontrol nothing is added.
void add_controller_view(Inputs& inputs, const std::string& host, const ControllerQuery& query);

}  // namespace gresly
