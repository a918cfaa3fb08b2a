#pragma once

#include "gresly/queue/store/store.hpp"

namespace gresly {

/// A job, or the pending tasks of an array, with what the commands show of it.
struct JobView {
    JobRecord job;
    /// "0-3,7%2" where it stands for several tasks.
    std::string folded_tasks;
    std::string dependency;
    Timestamp now = 0;
    /// For `format_memory`.
    char memory_unit = '\0';

    /// Empty if it was not given.
    [[nodiscard]] std::string option(std::string_view name) const;
    [[nodiscard]] std::string option_or(std::string_view name, std::string_view otherwise) const;
    /// "7", "7_2" or "7_[0-3]".
    [[nodiscard]] std::string label() const;
    /// The number that Slurm would give its record.
    [[nodiscard]] JobId record_id() const { return folded_tasks.empty() ? job.id : job.submission->id; }
    /// Empty outside an array.
    [[nodiscard]] std::string array_tasks() const;
    /// What it holds or held, or else what it asks for.
    [[nodiscard]] ResourceTotals totals() const;
    [[nodiscard]] std::int64_t elapsed() const;
    /// When it started, or may start at the earliest.
    [[nodiscard]] std::optional<Timestamp> start() const;
    /// When it ended, or must end.
    [[nodiscard]] std::optional<Timestamp> end() const;
    /// The value of whichever memory option it has.
    [[nodiscard]] std::string memory_asked() const;
    /// These three are as in "gres/gpu:a100:2", and empty for none.
    [[nodiscard]] std::string tres_per_job() const;
    [[nodiscard]] std::string tres_per_node() const;
    [[nodiscard]] std::string tres_per_task() const;
    [[nodiscard]] std::string command() const;
};

/// Call it inside a transaction, with the jobs in the order of their ids.
std::vector<JobView> views_of(Store& store, std::vector<JobRecord> jobs, bool fold_arrays);

}  // namespace gresly
