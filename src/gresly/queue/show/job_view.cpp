#include "gresly/queue/show/job_view.hpp"

#include "gresly/base/text.hpp"
#include "gresly/model/slurm_values.hpp"
#include "gresly/queue/schedule/conditions.hpp"
#include "gresly/queue/show/values.hpp"

#include <map>
#include <tuple>

namespace gresly {
namespace {

/// Each entry of a list after a prefix: "gres/gpu:a100:1,gres/gpu:v100:1".
void add_prefixed(std::vector<std::string>& parts, std::string_view prefix, std::string_view list) {
    for (const std::string_view entry : split(list, ',')) {
        parts.push_back(fmt::format("{}{}", prefix, without_prefix(entry, "gres/")));
    }
}

}  // namespace

std::string JobView::option(std::string_view name) const {
    return option_or(name, "");
}

std::string JobView::option_or(std::string_view name, std::string_view otherwise) const {
    return std::string(job.submission->option(name).value_or(otherwise));
}

std::string JobView::label() const {
    return folded_tasks.empty() ? job.label() : fmt::format("{}_[{}]", job.submission->id, folded_tasks);
}

std::string JobView::array_tasks() const {
    return folded_tasks.empty() && job.array_index ? std::to_string(*job.array_index) : folded_tasks;
}

ResourceTotals JobView::totals() const {
    return job.grants.empty() ? job.submission->asked : totals_of(job.grants);
}

std::int64_t JobView::elapsed() const {
    return job.started ? job.ended.value_or(now) - *job.started : 0;
}

std::optional<Timestamp> JobView::start() const {
    if (job.state == JobState::pending && job.waits_for == WaitsFor::time) {
        return job.not_before;
    }
    return job.started ? job.started : job.ended;
}

std::optional<Timestamp> JobView::end() const {
    if (job.ended) {
        return job.ended;
    }
    return start() && job.minutes ? std::optional(*start() + (*job.minutes * 60)) : std::nullopt;
}

std::string JobView::memory_asked() const {
    const std::string value = option("mem") + option("mem-per-cpu") + option("mem-per-gpu");
    return format_memory(parse_megabytes(value).value_or(0), memory_unit);
}

std::string JobView::tres_per_job() const {
    std::vector<std::string> parts;
    add_prefixed(parts, "gres/gpu:", option("gpus"));
    return join(parts, ",");
}

std::string JobView::tres_per_node() const {
    std::vector<std::string> parts;
    add_prefixed(parts, "gres/gpu:", option("gpus-per-node"));
    add_prefixed(parts, "gres/", option("gres"));
    return join(parts, ",");
}

std::string JobView::tres_per_task() const {
    std::vector<std::string> parts;
    add_prefixed(parts, "cpu=", option("cpus-per-task"));
    for (const std::string list = option("gpus-per-task"); const std::string_view entry : split(list, ',')) {
        parts.push_back(contains(entry, ":") ? "gres/gpu:" + replace_all(entry, ":", "=")
                                             : fmt::format("gres/gpu={}", entry));
    }
    if (const std::string given = option("tres-per-task"); !given.empty()) {
        parts.push_back(given);
    }
    return join(parts, ",");
}

std::string JobView::command() const {
    return job.submission->command.empty() ? "" : job.submission->command.front();
}

std::vector<JobView> views_of(Store& store, std::vector<JobRecord> jobs, bool fold_arrays) {
    struct Fold {
        std::size_t view = 0;
        Indexes tasks;
    };
    std::map<std::tuple<JobId, WaitsFor, bool>, Fold> folds;
    std::vector<JobView> views;
    const Timestamp now = current_time();
    for (JobRecord& job : jobs) {
        if (fold_arrays && job.array_index && job.state == JobState::pending) {
            Fold& fold =
                folds.try_emplace({job.submission->id, job.waits_for, job.held}, Fold{views.size()}).first->second;
            fold.tasks.push_back(static_cast<int>(*job.array_index));
            if (fold.tasks.size() > 1) {
                continue;
            }
        }
        std::string dependency = remaining_dependency(store, job);
        views.push_back({.job = std::move(job), .dependency = std::move(dependency), .now = now});
    }
    for (const auto& [key, fold] : folds) {
        JobView& view = views[fold.view];
        const int throttle = view.job.submission->throttle();
        if (fold.tasks.size() > 1) {
            view.folded_tasks = format_indexes(fold.tasks) + (throttle > 0 ? fmt::format("%{}", throttle) : "");
        }
    }
    return views;
}

}  // namespace gresly
