#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace gresly {

/// A number that all processes of one run of a job carry. It is their soft limit on file locks, which Linux no longer
/// enforces, and which outlasts fork, exec, setsid, a cleared environment and a rewritten process title. Where a hard
/// limit forbids that, the variable stands in.
using Mark = std::int64_t;
inline constexpr const char* mark_variable = "GRESLY_MARK";

Mark new_mark();
/// Of the queue's own background processes, which belong to no job even if one started them.
Mark background_mark();
/// Sets the limit; the caller sets the variable.
void take_mark(Mark mark);
/// Zero if it has none.
Mark mark_of(pid_t process);

/// The processes of a job or a step.
struct Family {
    Mark mark = 0;
    /// All processes with the mark belong to it, and their descendants.
    bool has_all_marked = true;
    /// So do this process's descendants. Either way, not those with another mark.
    bool has_descendants = false;

    /// Never this process, nor a zombie.
    [[nodiscard]] std::vector<pid_t> members() const;
    void signal(std::initializer_list<int> numbers) const;
    /// Kills them until none is left. False if some outlast the time, as one that is stuck in a driver does.
    [[nodiscard]] bool end(std::chrono::milliseconds patience) const;
};

}  // namespace gresly
