#pragma once

#include "gresly/queue/queue.hpp"

// There is no daemon: whoever changes the queue schedules it, and whoever looks at it repairs it.
namespace gresly {

/// The word after "gresly" that starts one of the queue's background processes.
inline constexpr std::string_view background_command = "supervise";
/// Stands for the job in that command, for the process that waits for --begin times.
inline constexpr std::string_view alarm_word = "alarm";

/// Makes a change and runs a scheduling pass, in one transaction, and then starts the supervisors. If the cluster
/// cannot be read, the change is made alone.
Result<> change_queue(Queue& queue, const Database::Work& change);

inline Result<> no_change() {
    return {};
}

/// Ends the jobs whose supervisor or srun has died, with all that they left behind, and resumes scheduling.
Result<> catch_up(Queue& queue);

/// Keeps catching up until `is_over`, which is asked inside a read: when a job ends, when the descriptor `also` has
/// input, and each second. It makes the queue forget its site.
Result<> await_queue(Queue& queue, const std::function<bool()>& is_over, int also = -1);

}  // namespace gresly
