#include "gresly/engine/job/conflicts.hpp"

#include "gresly/base/text.hpp"
#include "gresly/engine/job/gres_list.hpp"
#include "gresly/model/job_behaviours.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

struct Exclusion {
    Option first;
    Option second;
    SeriesSet on = every_series;
};

constexpr std::array exclusions{
    Exclusion{Option::mem_per_gpu, Option::mem},
    Exclusion{Option::mem_per_gpu, Option::mem_per_cpu},
    Exclusion{Option::mem_per_cpu, Option::mem},
    Exclusion{Option::cpus_per_gpu, Option::cpus_per_task, behaviour::cpu_conflict_is_fatal},
    Exclusion{Option::gpus_per_task, Option::ntasks_per_gpu},
    Exclusion{Option::gpus_per_socket, Option::ntasks_per_gpu},
    Exclusion{Option::ntasks_per_node, Option::ntasks_per_gpu},
};

Checked<> check_tres_per_task(const Request& request, const ResourceRequest& resources, Release release) {
    const GivenOption* tres = request.find(Option::tres_per_task);
    if (tres == nullptr) {
        return {};
    }
    const auto conflict_with = [&](Option other) {
        return refuse(RefusalReason::options_conflict, given_among(request, {Option::tres_per_task, other}));
    };
    const bool has_cpus = lists_entry(tres, "cpu");
    if (has_cpus && tres->origin != Origin::variable && request.has(Option::cpus_per_task) &&
        release.has(behaviour::task_cpus_exclude_cpus_per_task)) {
        return conflict_with(Option::cpus_per_task);
    }
    if (has_cpus && resources.cpus_per_gpu > 0) {
        return conflict_with(Option::cpus_per_gpu);
    }
    if (resources.tasks_per_gpu > 0 &&
        (lists_entry(tres, "gpu") || release.has(behaviour::task_cpus_exclude_tasks_per_gpu))) {
        return conflict_with(Option::ntasks_per_gpu);
    }
    return {};
}

}  // namespace

Checked<> check_exclusions(const Request& request, const ResourceRequest& resources, Release release) {
    if (auto checked = check_tres_per_task(request, resources, release); !checked) {
        return checked;
    }
    for (const auto& [first, second, on] : exclusions) {
        if (release.has(on) && request.has(first) && request.has(second)) {
            return refuse(RefusalReason::options_conflict, given_among(request, {first, second}));
        }
    }
    if (release.has(behaviour::gres_excludes_gpus_per_node) && request.has(Option::gpus_per_node) &&
        lists_entry(request.find(Option::gres), "gpu")) {
        return refuse(RefusalReason::options_conflict, given_among(request, {Option::gpus_per_node, Option::gres}));
    }
    return {};
}

Checked<> check_select_plugin(const Request& request, const GresSupport& support) {
    auto unsupported = given_among(request, {Option::gpus, Option::gpus_per_task, Option::gpus_per_socket,
                                             Option::tres_per_task, Option::cpus_per_gpu, Option::mem_per_gpu});
    std::erase_if(unsupported, [](const GivenOption& given) {
        return given.option == Option::tres_per_task && !contains(given.value.text, "gres");
    });
    if (unsupported.empty() || support.select.value_or(SelectPlugin::cons_tres) == SelectPlugin::cons_tres) {
        return {};
    }
    return refuse({.reason = RefusalReason::select_plugin_unsupported,
                   .settings = std::move(unsupported),
                   .limit_at = support.select.at()});
}

}  // namespace gresly
