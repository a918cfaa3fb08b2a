#include "gresly/diagnose/rules/requests/nearest.hpp"

#include "gresly/diagnose/rules/requests/gres_text.hpp"

#include <deque>
#include <set>

namespace gresly {
namespace {

constexpr int most_attempts = 120;
constexpr std::size_t most_changes = 4;

bool starts_with_all_it_asks(const JobOutcome& outcome) {
    return !outcome.admission.refusal &&
           std::ranges::count(outcome.admission.notices, Notice::Kind::fewer_gpus_than_asked, &Notice::kind) == 0;
}

/// A job that asked for GPUs is not helped by one that asks for none.
bool keeps_gpus(const Request& before, const Amendment& amendment) {
    return gpu_setting_of(before) == nullptr || gpu_setting_of(amended(before, amendment)) != nullptr;
}

std::set<std::string> spellings_of(const Request& request) {
    std::set<std::string> spellings;
    for (const GivenOption& setting : request.settings) {
        spellings.insert(setting.spelling());
    }
    return spellings;
}

}  // namespace

std::optional<Amendment> first_cure(const ExaminedJob& job, const Refusal& refusal,
                                    const std::vector<Amendment>& candidates) {
    std::optional<Amendment> partial_cure;
    for (const Amendment& candidate : candidates) {
        if (!keeps_gpus(job.request(), candidate)) {
            continue;
        }
        const JobOutcome outcome = job.attempt(candidate);
        if (starts_with_all_it_asks(outcome)) {
            return candidate;
        }
        const std::optional<Refusal>& next = outcome.admission.refusal;
        if (!partial_cure && next && next->reason != refusal.reason) {
            partial_cure = candidate;
        }
    }
    return partial_cure;
}

std::optional<Amendment> nearest_that_starts(const ExaminedJob& job) {
    const std::vector<Amendment> first_steps = ways_to_fit(job.outcome, job.request());
    std::deque<Amendment> queue(first_steps.begin(), first_steps.end());
    std::set<std::set<std::string>> tried{spellings_of(job.request())};
    for (; !queue.empty() && std::ssize(tried) <= most_attempts; queue.pop_front()) {
        const Amendment& amendment = queue.front();
        const Request request = amended(job.request(), amendment);
        if (amendment.size() > most_changes || !keeps_gpus(job.request(), amendment) ||
            !tried.insert(spellings_of(request)).second) {
            continue;
        }
        const JobOutcome outcome = job.attempt(amendment);
        if (starts_with_all_it_asks(outcome) && !outcome.nodes_are_assumed) {
            return amendment;
        }
        for (const Amendment& step : ways_to_fit(outcome, request)) {
            queue.push_back(followed_by(amendment, step));
        }
    }
    return std::nullopt;
}

}  // namespace gresly
