#include "gresly/base/process.hpp"
#include "gresly/base/text.hpp"
#include "gresly/queue/commands/selection.hpp"
#include "gresly/queue/show/queue_fields.hpp"

namespace gresly {
namespace {

constexpr auto squeue_flags = std::to_array<Flag>({
    {"account", 'A', Flag::Value::required},
    {"all", 'a'},
    {"array", 'r'},
    {"format", 'o', Flag::Value::required},
    {"Format", 'O', Flag::Value::required},
    {"jobs", 'j', Flag::Value::optional},
    {"local"},
    {"long", 'l'},
    {"me"},
    {"name", 'n', Flag::Value::required},
    {"noconvert"},
    {"nodelist", 'w', Flag::Value::required},
    {"noheader", 'h'},
    {"partition", 'p', Flag::Value::required},
    {"qos", 'q', Flag::Value::required},
    {"sort", 'S', Flag::Value::required},
    {"start"},
    {"states", 't', Flag::Value::required},
    {"user", 'u', Flag::Value::required},
});

/// `order` is such as "P,-t". Ties are in the order of ids, which is that of priority.
Result<> sort_views(std::vector<JobView>& views, std::string_view order) {
    // A longer number or time is a greater one.
    using Key = std::pair<std::size_t, std::string>;
    std::vector<std::string_view> items = split(order, ',');
    std::ranges::reverse(items);
    for (const std::string_view item : items) {
        const std::string_view code = without_prefix(without_prefix(item, "-"), "+");
        const auto* const field = field_for(queue_fields(), code == "i" ? "A" : code);
        if (field == nullptr) {
            return fail("Invalid sort specification: {}", item);
        }
        std::map<JobId, Key> keys;
        for (const JobView& view : views) {
            std::string text = field->value(view);
            const std::size_t size = !text.empty() && is_digit(text.front()) ? text.size() : std::string::npos;
            keys[view.job.id] = {size, std::move(text)};
        }
        std::ranges::stable_sort(views, [&](const JobView& left, const JobView& right) {
            return item.starts_with('-') ? keys[right.job.id] < keys[left.job.id]
                                         : keys[left.job.id] < keys[right.job.id];
        });
    }
    return {};
}

std::string every_letter_format() {
    std::vector<std::string> codes;
    for (const Field<JobView>& field : queue_fields()) {
        if (field.codes[1] == ' ') {
            codes.push_back({'%', field.codes[0]});
        }
    }
    return join(codes, "|");
}

TableFormat squeue_format(const Flags& flags) {
    if (flags.value("format") == "%all") {
        return parse_letter_format(every_letter_format());
    }
    if (flags.has("start")) {
        return flags.table_format("%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R");
    }
    if (flags.has("long")) {
        return flags.table_format("%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R");
    }
    const std::string chosen = environment_variable("SQUEUE_FORMAT");
    return flags.table_format(chosen.empty() ? "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R" : chosen);
}

Result<int> list_queue(const QueueCall& call, const Flags& flags) {
    if (!flags.operands().empty() && !flags.has("jobs")) {
        return fail("Unrecognized option: {}", flags.operands().front());
    }
    std::vector<std::string> lists = flags.list("jobs");
    lists.insert(lists.end(), flags.operands().begin(), flags.operands().end());
    const auto targets = parse_job_targets(lists);
    const auto filter = JobFilter::of(flags);
    const auto table = Table<JobView>::of(squeue_format(flags), queue_fields(), "job");
    if (const Error* error = first_error(targets, filter, table)) {
        return tl::unexpected(*error);
    }

    Store& store = call.queue.store();
    std::vector<JobView> views;
    bool is_unknown = false;
    const Result<> read = store.read([&] {
        auto jobs =
            targets->empty() ? store.jobs_since(current_time() - recent_seconds) : jobs_targeted(store, *targets);
        is_unknown = targets->size() == 1 && jobs.empty();
        std::erase_if(jobs, [&](const JobRecord& job) {
            const bool is_usually_listed = flags.has("start") ? job.state == JobState::pending : !job.ended;
            return !filter->admits(job) || (!is_usually_listed && !flags.has("states"));
        });
        views = views_of(store, std::move(jobs), !flags.has("array"));
    });
    if (read && is_unknown) {
        print_error_text("slurm_load_jobs error: Invalid job id specified\n");
        return 1;
    }
    for (JobView& view : views) {
        view.memory_unit = flags.has("noconvert") ? 'M' : '\0';
    }
    return read.and_then([&] { return sort_views(views, flags.has("sort") ? flags.value("sort") : "P,t"); })
        .and_then([&] { return print_output(listing_preamble(flags) + table->text(views, !flags.has("noheader"))); });
}

}  // namespace

Result<int> run_squeue(const QueueCall& call) {
    return with_flags(call, squeue_flags, list_queue);
}

}  // namespace gresly
