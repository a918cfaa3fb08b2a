#include "gresly/diagnose/rules/requests/limit_text.hpp"

#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/diagnose/rules/requests/funnel_text.hpp"
#include "gresly/model/slurm_values.hpp"

#include <fmt/format.h>

namespace gresly {

std::string describe_amount(const Limit& limit, std::int64_t amount) {
    const LimitMeasure measure = traits_of(limit.kind).measure;
    if (limit.tres.empty()) {
        return measure == LimitMeasure::wall ? format_minutes(amount) : counted(amount, "job");
    }
    std::string noun = limit.tres == "cpu" ? "CPU" : std::string(without_prefix(limit.tres, "gres/"));
    if (noun == "gpu" || noun.starts_with("gpu:")) {
        noun = noun == "gpu" ? "GPU" : noun.substr(noun.find(':') + 1) + " GPU";
    }
    if (measure == LimitMeasure::tres_minutes || measure == LimitMeasure::running_minutes) {
        return fmt::format("{} {} minutes", amount, noun == "mem" ? "MB" : noun);
    }
    return (noun == "mem" ? memory_text(amount) + " of memory" : counted(amount, noun)) +
           (measure == LimitMeasure::tres_on_a_node ? " a node" : "");
}

std::string describe_limit(const Breach& breach) {
    std::string_view name = traits_of(breach.limit.kind).name;
    name.remove_suffix(!breach.is_of_qos && name.ends_with("PerUser") ? std::string_view("PerUser").size() : 0);
    return fmt::format("{} of {} {} {}", name, breach.owner,
                       breach.limit.kind == LimitKind::least_tres ? "demands" : "allows",
                       describe_amount(breach.limit, breach.limit.value));
}

std::string describe_jobs(std::span<const std::string> ids) {
    constexpr std::size_t most_named = 6;
    std::vector<std::string> names(ids.begin(),
                                   ids.begin() + static_cast<std::ptrdiff_t>(std::min(ids.size(), most_named)));
    if (ids.size() > most_named) {
        names.push_back(fmt::format("{} more", ids.size() - most_named));
    }
    return ids.empty() ? "jobs that are not shown" : (ids.size() == 1 ? "job " : "jobs ") + listed(names);
}

}  // namespace gresly
