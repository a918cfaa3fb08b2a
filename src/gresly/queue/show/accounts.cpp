#include "gresly/queue/show/accounts.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/model/slurm_values.hpp"
#include "gresly/queue/process/identity.hpp"
#include "gresly/queue/show/table.hpp"
#include "gresly/queue/show/values.hpp"

#include <cstdlib>

namespace gresly {
namespace {

/// Steps leave the job's own fields blank.
std::string of_job(const AccountRow& row, std::string text) {
    return row.suffix.empty() ? std::move(text) : std::string();
}

std::int64_t seconds_run(const AccountRow& row) {
    return row.started ? row.ended.value_or(row.view->now) - *row.started : 0;
}

std::string accounted_state(const AccountRow& row) {
    if (row.state == JobState::cancelled && row.suffix.empty()) {
        return fmt::format("CANCELLED by {}", current_user().id);
    }
    return std::string(name_of(row.state == JobState::completing ? JobState::running : row.state));
}

std::string cpu_time_used(const AccountRow& row) {
    const std::int64_t seconds = row.ending.cpu_ms / 1000;
    return seconds >= 3600 || row.ending.cpu_ms == 0
               ? format_duration(seconds)
               : fmt::format("{:02}:{:02}.{:03}", seconds / 60, seconds % 60, row.ending.cpu_ms % 1000);
}

std::string most_memory_used(const AccountRow& row) {
    if (row.suffix.empty() || !row.ended) {
        return {};
    }
    const char unit = row.view->memory_unit;
    return unit == '\0' || unit == 'K' ? fmt::format("{}K", row.ending.max_rss_kb)
                                       : format_memory((row.ending.max_rss_kb + 1023) / 1024, unit);
}

/// sacct sorts them by name.
std::string accounted_tres(const ResourceTotals& totals, const AccountRow& row) {
    const std::string text = totals.nodes == 0 ? "" : format_tres(totals, row.view->memory_unit);
    const auto entries = split(text, ',');
    std::vector<std::string> sorted(entries.begin(), entries.end());
    std::ranges::sort(sorted);
    return join(sorted, ",");
}

const JobRecord& record_of(const AccountRow& row) {
    return row.view->job;
}

const ResourceTotals& asked_by(const AccountRow& row) {
    return row.view->job.submission->asked;
}

constexpr auto sacct_fields = std::to_array<Field<AccountRow>>({
    {"Account", "Account", [](const AccountRow& r) { return r.view->option("account"); }},
    {"AllocCPUS", "AllocCPUS", [](const AccountRow& r) { return std::to_string(totals_of(r.grants).cpus); }},
    {"AllocNodes", "AllocNodes", [](const AccountRow& r) { return std::to_string(r.grants.size()); }},
    {"AllocTRES", "AllocTRES", [](const AccountRow& r) { return accounted_tres(totals_of(r.grants), r); }},
    {"Comment", "Comment", [](const AccountRow& r) { return of_job(r, r.view->option("comment")); }},
    {"CPUTime", "CPUTime",
     [](const AccountRow& r) { return format_duration(seconds_run(r) * totals_of(r.grants).cpus); }},
    {"Elapsed", "Elapsed", [](const AccountRow& r) { return format_duration(seconds_run(r)); }},
    {"ElapsedRaw", "ElapsedRaw", [](const AccountRow& r) { return std::to_string(seconds_run(r)); }},
    {"End", "End", [](const AccountRow& r) { return format_timestamp(r.ended, "Unknown"); }},
    {"ExitCode", "ExitCode", [](const AccountRow& r) { return format_exit(r.ending); }},
    {"Group", "Group", [](const AccountRow& r) { return of_job(r, current_group_name()); }},
    {"JobID", "JobID", [](const AccountRow& r) { return r.view->label() + r.suffix; }},
    {"JobIDRaw", "JobIDRaw", [](const AccountRow& r) { return std::to_string(r.view->record_id()) + r.suffix; }},
    {"JobName Name", "JobName", [](const AccountRow& r) { return r.name; }},
    {"MaxRSS", "MaxRSS", most_memory_used},
    {"NCPUS", "NCPUS",
     [](const AccountRow& r) { return std::to_string(r.started ? totals_of(r.grants).cpus : asked_by(r).cpus); }},
    {"NNodes", "NNodes",
     [](const AccountRow& r) { return std::to_string(r.started ? std::ssize(r.grants) : asked_by(r).nodes); }},
    {"NodeList", "NodeList", [](const AccountRow& r) { return r.started ? node_list_of(r.grants) : "None assigned"; }},
    {"NTasks", "NTasks",
     [](const AccountRow& r) { return r.suffix.empty() ? "" : std::to_string(totals_of(r.grants).tasks); }},
    {"Partition", "Partition", [](const AccountRow& r) { return of_job(r, record_of(r).partition); }},
    {"QOS", "QOS", [](const AccountRow& r) { return of_job(r, r.view->option("qos")); }},
    {"Reason", "Reason", [](const AccountRow& r) { return of_job(r, record_of(r).reason); }},
    {"ReqCPUS", "ReqCPUS",
     [](const AccountRow& r) {
         return std::to_string(r.suffix.empty() ? asked_by(r).cpus : totals_of(r.grants).cpus);
     }},
    {"ReqMem", "ReqMem",
     [](const AccountRow& r) { return of_job(r, format_memory(asked_by(r).memory_mb, r.view->memory_unit)); }},
    {"ReqNodes", "ReqNodes", [](const AccountRow& r) { return std::to_string(asked_by(r).nodes); }},
    {"ReqTRES", "ReqTRES", [](const AccountRow& r) { return of_job(r, accounted_tres(asked_by(r), r)); }},
    {"Restarts", "Restarts", [](const AccountRow& r) { return of_job(r, std::to_string(record_of(r).restarts)); }},
    {"Start", "Start", [](const AccountRow& r) { return format_timestamp(r.started, r.ended ? "None" : "Unknown"); }},
    {"State", "State", accounted_state},
    {"Submit", "Submit",
     [](const AccountRow&
            r) { return format_timestamp(r.suffix.empty() ? record_of(r).submission->submitted : *r.started); }},
    {"SystemComment", "SystemComment", [](const AccountRow& r) { return of_job(r, record_of(r).note); }},
    {"Timelimit", "Timelimit",
     [](const AccountRow& r) { return of_job(r, format_minutes(record_of(r).minutes.value_or(unlimited_minutes))); }},
    {"TotalCPU", "TotalCPU", cpu_time_used},
    {"UID", "UID", [](const AccountRow& r) { return of_job(r, std::to_string(current_user().id)); }},
    {"User", "User", [](const AccountRow& r) { return of_job(r, current_user().name); }},
    {"WorkDir", "WorkDir", [](const AccountRow& r) { return of_job(r, record_of(r).submission->work_directory()); }},
});

/// Negative: flush left.
int usual_width_of(std::string_view title) {
    constexpr std::array<std::pair<std::string_view, int>, 6> widths{{
        {"JobID JobIDRaw", -12},
        {"Start End Submit", 19},
        {"NodeList Comment SystemComment", 15},
        {"ExitCode NNodes NTasks ReqCPUS ReqNodes Restarts", 8},
        {"User Group", 9},
        {"WorkDir Reason", 22},
    }};
    const auto* const found = std::ranges::find_if(widths, [&](const auto& row) { return has_code(row.first, title); });
    return found == widths.end() ? 10 : found->second;
}

std::string account_line(const TableFormat& format, std::vector<std::string> cells, const AccountStyle& style) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
        // A cell that is cut ends in a plus.
        const std::size_t width = format.columns[i].width;
        cells[i] = printable(cells[i]);
        if (!style.delimiter && count_characters(cells[i]) > width) {
            cells[i] = fmt::format("{:.{}}+", cells[i], width - 1);
        }
    }
    if (!style.delimiter) {
        return format_row(format, cells);
    }
    return join(cells, *style.delimiter) + (style.has_closing_delimiter ? *style.delimiter : "") + '\n';
}

AccountRow batch_row(AccountRow row) {
    row.suffix = ".batch";
    row.name = "batch";
    row.grants.resize(1);
    row.grants.front().held.tasks = 1;
    if (row.state == JobState::timeout || row.state == JobState::node_fail) {
        row.state = JobState::cancelled;
    }
    return row;
}

}  // namespace

std::vector<AccountRow> account_rows(Store& store, const JobView& view, bool with_steps) {
    const JobRecord& job = view.job;
    std::vector<AccountRow> rows{{&view, "", job.name, job.state, job.started, job.ended, job.ending, job.grants}};
    if (!with_steps || !job.started) {
        return rows;
    }
    if (!job.attached) {
        rows.push_back(batch_row(rows.front()));
    }
    for (const StepRecord& step : store.steps(job.id)) {
        rows.push_back({&view, fmt::format(".{}", step.number), step.name, step.state, step.started, step.ended,
                        step.ending, step.grants});
    }
    return rows;
}

TableFormat account_columns(std::string_view fields, int (*width_of)(std::string_view name)) {
    TableFormat format;
    for (const std::string_view item : split(fields, ',')) {
        const std::size_t percent = item.find('%');
        const std::string_view name = trim(item.substr(0, percent));
        const auto chosen =
            percent == std::string_view::npos ? std::nullopt : parse_integer<std::int16_t>(item.substr(percent + 1));
        const int width = chosen.value_or(0) != 0 ? *chosen : width_of(name);
        format.columns.push_back({std::string(name), static_cast<std::size_t>(std::abs(width)), width > 0, " "});
    }
    return format;
}

std::string format_account_table(const TableFormat& format, const std::vector<std::string>& titles,
                                 const std::vector<std::vector<std::string>>& rows, const AccountStyle& style) {
    std::string text = style.has_titles ? account_line(format, titles, style) : "";
    if (style.has_titles && !style.delimiter) {
        for (const Column& column : format.columns) {
            text += std::string(column.width, '-') + ' ';
        }
        text += '\n';
    }
    for (const std::vector<std::string>& row : rows) {
        text += account_line(format, row, style);
    }
    return text;
}

Result<std::string> format_accounts(const std::vector<AccountRow>& rows, const AccountStyle& style) {
    Table<AccountRow> table{account_columns(style.fields, [](std::string_view name) {
        const auto* const field = field_for<AccountRow>(sacct_fields, name);
        return usual_width_of(field == nullptr ? name : field->title);
    })};
    for (const Column& column : table.format.columns) {
        if (table.fields.emplace_back(field_for<AccountRow>(sacct_fields, column.code)) == nullptr) {
            return fail("Invalid field requested: \"{}\"", column.code);
        }
    }
    std::vector<std::vector<std::string>> cells(rows.size());
    std::ranges::transform(rows, cells.begin(), [&](const AccountRow& row) { return table.cells(row); });
    return format_account_table(table.format, table.titles(), cells, style);
}

}  // namespace gresly
