#pragma once

#include "gresly/queue/show/job_view.hpp"

// sacct's listing.
namespace gresly {

struct AccountStyle {
    /// "JobID,State%20".
    std::string fields = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
    /// Nothing: columns.
    std::optional<std::string> delimiter;
    bool has_closing_delimiter = false;
    bool has_titles = true;
};

/// A job as a whole, its batch script, or one of its steps.
struct AccountRow {
    const JobView* view = nullptr;
    /// ".batch" or ".0". Empty for the job as a whole.
    std::string suffix;
    std::string name;
    JobState state = JobState::pending;
    std::optional<Timestamp> started;
    std::optional<Timestamp> ended;
    Ending ending;
    NamedGrants grants;
};

/// The rows point at `view`. Call it inside a transaction.
std::vector<AccountRow> account_rows(Store& store, const JobView& view, bool with_steps);
Result<std::string> format_accounts(const std::vector<AccountRow>& rows, const AccountStyle& style);

}  // namespace gresly
