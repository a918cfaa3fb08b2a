#include "gresly/base/text.hpp"
#include "gresly/queue/commands/selection.hpp"
#include "gresly/queue/show/accounts.hpp"

#include <iterator>

namespace gresly {
namespace {

constexpr auto sacct_flags = std::to_array<Flag>({
    {"account", 'A', Flag::Value::required},
    {"allocations", 'X'},
    {"allusers", 'a'},
    {"array"},
    {"brief", 'b'},
    {"delimiter", '\0', Flag::Value::required},
    {"endtime", 'E', Flag::Value::required},
    {"format", 'o', Flag::Value::required, "FORMAT", "brief"},
    {"jobs", 'j', Flag::Value::required},
    {"name", '\0', Flag::Value::required},
    {"noconvert"},
    {"nodelist", 'N', Flag::Value::required},
    {"noheader", 'n'},
    {"parsable", 'p'},
    {"parsable2", 'P'},
    {"partition", 'r', Flag::Value::required},
    {"qos", 'q', Flag::Value::required},
    {"starttime", 'S', Flag::Value::required},
    {"states", 's', Flag::Value::required},
    {"units", '\0', Flag::Value::required},
    {"user", 'u', Flag::Value::required},
});

Result<Timestamp> time_flag(const Flags& flags, std::string_view name, std::string_view otherwise) {
    const std::string text = flags.has(name) ? flags.value(name) : std::string(otherwise);
    if (const auto time = parse_time_point(text, current_time(), BareTime::today)) {
        return *time;
    }
    return fail("Invalid time specification: {}", text);
}

Result<char> memory_unit_of(const Flags& flags) {
    const std::string unit = to_upper(flags.has("noconvert") ? "M" : flags.value("units"));
    if (unit.size() > 1 || !contains("KMGT", unit)) {
        return fail("Invalid unit type '{}'", unit);
    }
    return unit.empty() ? '\0' : unit.front();
}

AccountStyle account_style(const Flags& flags) {
    AccountStyle style{.has_closing_delimiter = !flags.has("parsable2"), .has_titles = !flags.has("noheader")};
    if (flags.has("format") || flags.has("brief")) {
        style.fields = flags.has("format") ? join(flags.list("format"), ",") : "JobID,State,ExitCode";
    }
    if (flags.has("parsable") || flags.has("parsable2")) {
        style.delimiter = flags.has("delimiter") ? flags.value("delimiter") : "|";
    }
    return style;
}

/// Where only some steps of a job are named, its other rows go.
void keep_named_steps(std::vector<AccountRow>& rows, const std::vector<JobTarget>& targets) {
    if (std::ranges::all_of(targets, [](const JobTarget& target) { return target.step.empty(); })) {
        return;
    }
    std::erase_if(rows, [&](const AccountRow& row) {
        const JobRecord& job = row.view->job;
        return std::ranges::none_of(targets, [&](const JobTarget& target) {
            const bool names_job = target.job.index ? target.job == JobName{job.submission->id, job.array_index}
                                                    : target.job.id == job.id || target.job.id == job.submission->id;
            return names_job && (target.step.empty() || row.suffix == "." + target.step);
        });
    });
}

Result<int> list_accounts(const QueueCall& call, const Flags& flags) {
    if (!flags.operands().empty()) {
        return fail("Unknown arguments: {}", join(flags.operands(), " "));
    }
    const auto targets = parse_job_targets(flags.list("jobs"));
    const auto filter = JobFilter::of(flags);
    const auto from = time_flag(flags, "starttime", flags.has("jobs") ? "1970-01-02" : "today");
    const auto until = time_flag(flags, "endtime", "9999-01-01");
    const auto unit = memory_unit_of(flags);
    if (const Error* error = first_error(targets, filter, from, until, unit)) {
        return tl::unexpected(*error);
    }

    Store& store = call.queue.store();
    std::vector<JobView> views;
    std::vector<AccountRow> rows;
    const Result<> read = store.read([&] {
        auto jobs = flags.has("jobs") ? jobs_targeted(store, *targets) : store.jobs_since(*from);
        std::erase_if(jobs, [&](const JobRecord& job) {
            return !filter->admits(job) || job.ended.value_or(*from) < *from || job.submission->submitted > *until;
        });
        views = views_of(store, std::move(jobs), !flags.has("array"));
        for (JobView& view : views) {
            view.memory_unit = *unit;
            std::ranges::move(account_rows(store, view, !flags.has("allocations")), std::back_inserter(rows));
        }
    });
    keep_named_steps(rows, *targets);
    return read.and_then([&] { return format_accounts(rows, account_style(flags)); })
        .and_then([](const std::string& text) { return print_output(text); });
}

}  // namespace

Result<int> run_sacct(const QueueCall& call) {
    return with_flags(call, sacct_flags, list_accounts);
}

}  // namespace gresly
