#pragma once

#include "gresly/queue/show/job_view.hpp"
#include "gresly/queue/show/table.hpp"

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

/// A column for each item of "JobID,State%20", with its name as the code. `width_of` gives one's usual width.
TableFormat account_columns(std::string_view fields, int (*width_of)(std::string_view name));

/// In the layout that sacct and sacctmgr share.
std::string format_account_table(const TableFormat& format, const std::vector<std::string>& titles,
                                 const std::vector<std::vector<std::string>>& rows, const AccountStyle& style);

}  // namespace gresly
