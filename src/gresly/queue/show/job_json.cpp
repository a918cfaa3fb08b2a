#include "gresly/queue/show/job_json.hpp"

#include "gresly/base/json.hpp"
#include "gresly/queue/process/identity.hpp"
#include "gresly/queue/run/streams.hpp"
#include "gresly/queue/show/values.hpp"

#include <nlohmann/json.hpp>

namespace gresly {
namespace {

/// Slurm's form of a number that may be unset.
Json slurm_number(std::optional<std::int64_t> number, bool is_infinite = false) {
    return {{"set", number.has_value()}, {"infinite", is_infinite}, {"number", number.value_or(0)}};
}

Json job_as_json(const JobView& view, const Site& site) {
    const JobRecord& job = view.job;
    const ResourceTotals totals = view.totals();
    const StreamPaths streams = job.attached ? StreamPaths() : stream_paths_of(job);
    return {{"account", view.option("account")},
            {"array_job_id", slurm_number(job.array_index ? job.submission->id : 0)},
            {"array_task_id", slurm_number(view.folded_tasks.empty() ? job.array_index : std::nullopt)},
            {"array_task_string", view.folded_tasks},
            {"batch_flag", !job.attached},
            {"batch_host", job.grants.empty() ? "" : job.grants.front().node},
            {"cluster", site.name},
            {"command", view.command()},
            {"comment", view.option("comment")},
            {"cpus", slurm_number(totals.cpus)},
            {"current_working_directory", job.submission->work_directory()},
            {"dependency", view.dependency},
            {"end_time", slurm_number(view.end().value_or(0))},
            {"exit_code",
             {{"status", Json::array({job.ending.is_success() ? "SUCCESS" : "ERROR"})},
              {"return_code", slurm_number(job.ending.code)}}},
            {"features", view.option("constraint")},
            {"group_id", current_user().group_id},
            {"group_name", current_group_name()},
            {"hold", job.held},
            {"job_id", view.record_id()},
            {"job_state", Json::array({name_of(job.state)})},
            {"name", job.name},
            {"node_count", slurm_number(totals.nodes)},
            {"nodes", node_list_of(job.grants)},
            {"partition", job.partition},
            {"qos", view.option("qos")},
            {"restart_cnt", job.restarts},
            {"standard_error", streams.error},
            {"standard_input", streams.input},
            {"standard_output", streams.output},
            {"start_time", slurm_number(view.start().value_or(0))},
            {"state_reason", job.reason},
            {"submit_time", slurm_number(job.submission->submitted)},
            {"tasks", slurm_number(job.submission->asked.tasks)},
            {"time_limit", slurm_number(job.minutes, !job.minutes)},
            {"tres_alloc_str", job.started ? format_tres(totals) : ""},
            {"tres_per_job", view.tres_per_job()},
            {"tres_per_node", view.tres_per_node()},
            {"tres_per_task", view.tres_per_task()},
            {"tres_req_str", format_tres(job.submission->asked)},
            {"user_id", current_user().id},
            {"user_name", current_user().name}};
}

}  // namespace

std::string jobs_as_json(const std::vector<JobView>& views, const Site& site) {
    Json jobs = Json::array();
    for (const JobView& view : views) {
        jobs.push_back(job_as_json(view, site));
    }
    return format_json(
        {{"jobs", std::move(jobs)},
         {"meta", {{"plugin", {{"data_parser", "data_parser/v0.0.42"}}}, {"slurm", {{"cluster", site.name}}}}},
         {"errors", Json::array()},
         {"warnings", Json::array()}});
}

}  // namespace gresly
