#pragma once

#include "gresly/base/result.hpp"
#include "gresly/queue/store/database.hpp"
#include "gresly/queue/store/records.hpp"

#include <filesystem>
#include <string>

namespace gresly {

/// Names the folder of the queue that commands use, where that is not this machine's own.
inline constexpr const char* queue_variable = "GRESLY_QUEUE";

/// Where one queue keeps its state: $XDG_STATE_HOME/gresly/MACHINE/QUEUE. No two machines open the same files,
/// also where they share a home.
class QueueFolder {
public:
    /// The queue that the environment names, or else the one that runs jobs on this machine's own resources.
    static Result<QueueFolder> of_environment();
    static Result<QueueFolder> own();
    /// `identity` tells rehearsed clusters apart.
    static Result<QueueFolder> of_rehearsal(std::string_view identity);
    /// Makes the folder if need be, and checks that it is this machine's and private.
    static Result<QueueFolder> at(const std::filesystem::path& path);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] bool is_rehearsal() const;
    [[nodiscard]] Journal journal() const;
    [[nodiscard]] std::string database() const { return path_ / "queue.db"; }
    /// Holds the commands under their own names.
    [[nodiscard]] std::filesystem::path commands() const { return path_.parent_path() / "bin"; }

    /// Holds the last job id that any of the user's queues gave out, on any machine with this home.
    [[nodiscard]] std::string id_counter() const { return path_.parent_path().parent_path() / "last-job-id"; }
    /// Holds a folder for each job that is running.
    [[nodiscard]] std::filesystem::path runs() const { return path_ / "run"; }
    [[nodiscard]] std::filesystem::path run_of(const JobRecord& job) const;
    [[nodiscard]] std::string supervisor_lifeline(const JobRecord& job) const { return run_of(job) / "supervisor"; }
    [[nodiscard]] std::string step_lifeline(const JobRecord& job, int step) const;
    /// Found without the database. Empty if the job is not running.
    [[nodiscard]] std::string find_supervisor_lifeline(JobId job) const;
    /// Of the srun that an attached job belongs to.
    [[nodiscard]] std::string client_lifeline(JobId job) const;
    /// Of the process that waits for the next --begin time.
    [[nodiscard]] std::string alarm_lifeline() const { return path_ / "alarm"; }

private:
    explicit QueueFolder(std::filesystem::path path) : path_(std::move(path)) {}

    std::filesystem::path path_;
};

/// Sixteen hex digits that are the same in every build and release.
std::string stable_digest(std::string_view bytes);

/// Fails if another user has the name.
Result<> make_private_folder(const std::filesystem::path& path);

/// This machine's host name, also for a process that runs under a rehearsed node's.
std::string machine_name();

}  // namespace gresly
