#pragma once

#include "gresly/queue/queue.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace gresly {

/// One run of one of the queue's commands.
struct QueueCall {
    Queue& queue;
    /// The command's name and its arguments.
    const std::vector<std::string>& words;
    /// For --help.
    std::string_view usage;

    /// Writes "COMMAND: MESSAGE" to standard error.
    void say(std::string_view message) const;
    /// These give the exit status.
    [[nodiscard]] Result<int> print_usage() const;
    [[nodiscard]] Result<int> print_version() const;
    /// Fails unless -M's value names this queue's cluster.
    [[nodiscard]] Result<> check_cluster(std::string_view name) const;
};

/// Writes to standard output, and gives `status` unless that fails.
Result<int> print_output(std::string_view text, int status = 0);
void print_error_text(std::string_view text);

/// Null if all succeeded.
template <typename... Results> const Error* first_error(const Results&... results) {
    const Error* error = nullptr;
    ((error = error != nullptr || results ? error : &results.error()), ...);
    return error;
}

// Each gives its exit status. An error is printed as "COMMAND: error: MESSAGE" and gives status 1, as Slurm's are.
Result<int> run_sacct(const QueueCall& call);
Result<int> run_sacctmgr(const QueueCall& call);
Result<int> run_salloc(const QueueCall& call);
Result<int> run_sbatch(const QueueCall& call);
Result<int> run_scancel(const QueueCall& call);
/// For when the database cannot even be read.
Result<int> cancel_without_database(const QueueFolder& folder, const std::vector<std::string>& words,
                                    const Error& cause);
Result<int> run_scontrol(const QueueCall& call);
Result<int> run_sinfo(const QueueCall& call);
Result<int> run_squeue(const QueueCall& call);
Result<int> run_srun(const QueueCall& call);

}  // namespace gresly
