#include "gresly/engine/schedule/conditions.hpp"

#include "gresly/base/text.hpp"
#include "gresly/catalogue/reasons.hpp"

#include <algorithm>
#include <fmt/format.h>

namespace gresly {
namespace {

bool is_named_by(const JobIdentity& job, std::string_view id) {
    return job.id == id || (job.id.starts_with(id) && job.id.substr(id.size()).starts_with('_'));
}

/// The jobs that one term such as "afterok:7:8" still waits for.
std::vector<std::string> awaited_by(std::string_view term, const Job& job, const Workload& workload,
                                    bool& names_unseen) {
    std::vector<std::string_view> fields = split(term.substr(0, term.find('(')), ':');
    if (fields.size() == 1 && parse_integer(fields.front())) {
        fields.insert(fields.begin(), "afterany");
    }
    std::vector<std::string> awaited;
    const auto add_if = [&](const auto& jobs, auto test) {
        const std::size_t before = awaited.size();
        for (const JobIdentity& each : jobs) {
            awaited.insert(awaited.end(), test(each) ? 1 : 0, std::string(each.id));
        }
        return awaited.size() > before;
    };
    if (term == "singleton") {
        const std::string name = value_of(job.request, Option::job_name);
        const auto is_namesake = [&](const JobIdentity& each) {
            return each.name == name && each.user == job.request.user && each.id != job.request.queued_as;
        };
        add_if(workload.running, is_namesake);
        add_if(workload.queued, is_namesake);
        names_unseen = names_unseen || name.empty();
    }
    for (const std::string_view field : std::span(fields).subspan(fields.empty() ? 0 : 1)) {
        const auto is_it = [id = field.substr(0, field.find('+'))](const JobIdentity& each) {
            return is_named_by(each, id);
        };
        const bool has_begun = fields.front() == "after" && std::ranges::any_of(workload.running, is_it);
        names_unseen |= !has_begun && !add_if(workload.queued, is_it) && !add_if(workload.running, is_it);
    }
    return awaited;
}

std::optional<Wait> unmet_dependency(const GivenOption& option, const Job& job, const Workload& workload,
                                     std::vector<Unchecked>& unchecked) {
    const bool needs_only_one = contains(option.value.text, "?");
    Wait wait{.cause = WaitCause::dependency, .reason = std::string(reason::dependency), .at = option.at};
    bool names_unseen = !option.value.known;
    for (const std::string_view term : split(option.value.text, needs_only_one ? '?' : ',')) {
        const std::vector<std::string> awaited = awaited_by(term, job, workload, names_unseen);
        if (awaited.empty() && needs_only_one) {
            wait.jobs.clear();
            break;
        }
        wait.jobs.insert(wait.jobs.end(), awaited.begin(), awaited.end());
    }
    if (names_unseen) {
        unchecked.push_back(
            {fmt::format("{:.80} names a job that neither runs nor waits, as far as is shown", option.spelling()),
             Affects::start_time, option.at});
    }
    return wait.jobs.empty() ? std::nullopt : std::optional(std::move(wait));
}

}  // namespace

std::optional<Wait> unmet_condition(const Job& job, const Workload& workload, std::vector<Unchecked>& unchecked) {
    if (const GivenOption* const hold = job.request.find(Option::hold)) {
        return Wait{.cause = WaitCause::hold, .reason = std::string(reason::held), .at = hold->at};
    }
    const GivenOption* const dependency = job.request.find(Option::dependency);
    if (std::optional<Wait> wait =
            dependency == nullptr ? std::nullopt : unmet_dependency(*dependency, job, workload, unchecked)) {
        return wait;
    }
    const GivenOption* const begin = job.request.find(Option::begin);
    if (begin == nullptr || begin->value.text == "now") {
        return std::nullopt;
    }
    // A time of day means the next one, so only a date can be past.
    const std::string& text = begin->value.text;
    const std::optional<Timestamp> date = parse_shown_time(
        text + std::string(std::string_view("0000-00-00T00:00:00").substr(std::min<std::size_t>(text.size(), 19))));
    return date && date <= workload.now
               ? std::nullopt
               : std::optional(
                     Wait{.cause = WaitCause::begin_time, .reason = std::string(reason::begin_time), .at = begin->at});
}

}  // namespace gresly
