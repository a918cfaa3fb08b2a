#include "gresly/queue/schedule/conditions.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>

namespace gresly {
namespace {

bool means_whole_array(JobName name, const JobRecord& named) {
    return !name.index && named.array_index && named.id == named.submission->id;
}

/// One job, or all of an array, which may be too large to read.
struct Awaited {
    Store& store;
    JobRecord first;
    bool is_array = false;

    [[nodiscard]] bool has_any(std::initializer_list<JobState> states) const {
        return std::ranges::any_of(states, [&](JobState state) {
            return is_array ? store.has_job(first.submission->id, state) : first.state == state;
        });
    }
};

Judgement judge_awaited(const Condition& condition, const Awaited& awaited) {
    if (condition.kind == Condition::Kind::after) {
        const Timestamp began = awaited.first.started.value_or(awaited.first.ended.value_or(0));
        return {awaited.has_any({JobState::pending}) ? Standing::unfulfilled : Standing::met,
                condition.minutes > 0 ? began + (Timestamp{condition.minutes} * 60) : 0};
    }
    if (awaited.has_any({JobState::pending, JobState::running, JobState::completing})) {
        return {Standing::unfulfilled};
    }
    const bool went_wrong =
        awaited.has_any({JobState::failed, JobState::cancelled, JobState::timeout, JobState::node_fail});
    const bool is_met =
        condition.kind == Condition::Kind::afterany || went_wrong == (condition.kind == Condition::Kind::afternotok);
    return {is_met ? Standing::met : Standing::failed};
}

}  // namespace

Dependency dependency_of(const SubmissionRecord& submission) {
    return parse_dependency(submission.option("dependency").value_or("")).value_or(Dependency());
}

std::optional<JobRecord> job_named(Store& store, JobName name) {
    return name.index ? store.array_task(name.id, *name.index) : store.job(name.id);
}

std::vector<JobRecord> jobs_named(Store& store, JobName name) {
    const auto named = job_named(store, name);
    if (!named) {
        return {};
    }
    return means_whole_array(name, *named) ? store.jobs_of(name.id) : std::vector{*named};
}

Judgement judge(Store& store, const Condition& condition, const JobRecord& waiting) {
    if (condition.kind == Condition::Kind::singleton) {
        const auto first = store.first_unfinished_job_named(waiting.name);
        return {first && first->id < waiting.submission->id ? Standing::unfulfilled : Standing::met};
    }
    if (condition.kind == Condition::Kind::aftercorr && waiting.array_index && !condition.job.index) {
        if (auto twin = store.array_task(condition.job.id, *waiting.array_index)) {
            return judge_awaited(condition, {store, std::move(*twin)});
        }
    }
    const auto named = job_named(store, condition.job);
    return named ? judge_awaited(condition, {store, *named, means_whole_array(condition.job, *named)})
                 : Judgement{Standing::failed};
}

Judgement judge_dependency(Store& store, const JobRecord& waiting) {
    const Dependency dependency = dependency_of(*waiting.submission);
    std::vector<Judgement> judgements;
    judgements.reserve(dependency.conditions.size());
    for (const Condition& condition : dependency.conditions) {
        judgements.push_back(judge(store, condition, waiting));
    }
    if (judgements.empty()) {
        return {};
    }
    const auto merit = [](const Judgement& each) { return std::pair(each.standing, -each.from); };
    return dependency.any_suffices ? std::ranges::max(judgements, {}, merit) : std::ranges::min(judgements, {}, merit);
}

std::string remaining_dependency(Store& store, const JobRecord& waiting) {
    if (waiting.state != JobState::pending || judge_dependency(store, waiting).standing == Standing::met) {
        return {};
    }
    const Dependency dependency = dependency_of(*waiting.submission);
    std::vector<std::string> parts;
    for (const Condition& condition : dependency.conditions) {
        if (const Standing standing = judge(store, condition, waiting).standing; standing != Standing::met) {
            parts.push_back(condition.spelling() + (standing == Standing::failed ? "(failed)" : "(unfulfilled)"));
        }
    }
    return join(parts, dependency.any_suffices ? "?" : ",");
}

}  // namespace gresly
