#include "gresly/queue/request/stored.hpp"

#include "gresly/engine/job/admit.hpp"
#include "gresly/model/slurm_values.hpp"
#include "gresly/queue/request/support.hpp"
#include "gresly/read/options/request.hpp"

#include <algorithm>

namespace gresly {

std::vector<std::string> options_to_store(const Request& request) {
    std::vector<std::string> options;
    if (request.command == SlurmCommand::salloc) {
        options.push_back(std::string(salloc_option) + '=');
    }
    for (const GivenOption& setting : request.settings) {
        if (setting.option != Option::wrap && setting.option != Option::export_variables) {
            options.push_back(setting.name + '=' + setting.value.text);
        }
    }
    return options;
}

std::vector<std::string> placement_options(const SubmissionRecord& submission) {
    std::vector<std::string> options;
    std::ranges::copy_if(submission.options, std::back_inserter(options),
                         [](std::string_view item) { return decides_placement(item.substr(0, item.find('='))); });
    return options;
}

Request placement_request(const JobRecord& job, const Site& site) {
    Request request{.command = job.command(), .user = site.user};
    for (const std::string& item : placement_options(*job.submission)) {
        const std::size_t equals = item.find('=');
        request.set(make_option(item.substr(0, equals), item.substr(equals + 1)));
    }
    return request;
}

Result<Job> restore_job(const JobRecord& job, const Site& site) {
    Job restored = admit(placement_request(job, site), site.cluster, site.release).job;
    restored.allocation = {job.partition, site.numbered(job.grants), job.minutes.value_or(unlimited_minutes)};
    if (job.grants.empty() || restored.allocation.nodes.size() != job.grants.size()) {
        return fail("the cluster no longer has what job {} was given", job.label());
    }
    return restored;
}

std::optional<std::int64_t> time_limit_of(std::int64_t minutes) {
    const bool is_limited = minutes > 0 && minutes < unlimited_minutes;
    return is_limited ? std::optional(minutes) : std::nullopt;
}

}  // namespace gresly
