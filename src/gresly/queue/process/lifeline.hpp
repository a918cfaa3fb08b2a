#pragma once

#include "gresly/base/file.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace gresly {

/// What one process tells another through its lifeline.
struct Note {
    enum class Kind : std::uint8_t {
        /// The database has changed.
        wake,
        /// To a supervisor: its job has changed the queue.
        schedule,
        /// To a step: its job is being ended.
        job_ends,
        /// For the batch script alone, or for a step's processes.
        signal,
        /// For the batch script and its children.
        signal_group,
        /// To a supervisor: end the job, although the database does not say so.
        cancel,
    };

    Kind kind = Kind::wake;
    std::uint8_t signal = 0;

    bool operator==(const Note&) const = default;
};

/// A named pipe that a process holds open for as long as it lives. The kernel lets go of it however the process
/// ends, as of a lock; unlike a lock it needs nothing from an NFS server, can be polled, and carries notes.
class Lifeline {
public:
    /// Replaces any old one at the path.
    static Result<Lifeline> create(const std::string& path);
    explicit Lifeline(Descriptor pipe) : pipe_(std::move(pipe)) {}

    /// Readable when there are notes.
    [[nodiscard]] int descriptor() const { return pipe_.get(); }
    [[nodiscard]] std::vector<Note> take_notes() const;

private:
    Descriptor pipe_;
};

/// False only if its holder is surely gone.
bool is_held(const std::string& lifeline);
/// Does nothing if its holder is gone.
void send_note(const std::string& lifeline, Note note = {});
/// Gives POLLERR once its holder is gone. Not valid if that is so already.
Descriptor watch_lifeline(const std::string& lifeline);
/// Returns once one of their holders is gone or the descriptor `also` has input, and after a second at the latest.
void await_release(const std::vector<std::string>& lifelines, int also = -1);

}  // namespace gresly
