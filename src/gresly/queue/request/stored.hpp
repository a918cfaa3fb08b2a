#pragma once

#include "gresly/queue/site/site.hpp"

// Between a request and its record.
namespace gresly {

/// Less those that only the submitting command needs, which may be long or secret.
std::vector<std::string> options_to_store(const Request& request);
/// What the engine needs of a job's options, as they are stored and as a request.
std::vector<std::string> placement_options(const SubmissionRecord& submission);
Request placement_request(const JobRecord& job, const Site& site);
/// A job that holds resources, as the engine knows it. Fails if the cluster no longer has them.
Result<Job> restore_job(const JobRecord& job, const Site& site);

/// The engine's minutes as a record has them: nothing for no limit.
std::optional<std::int64_t> time_limit_of(std::int64_t minutes);

}  // namespace gresly
