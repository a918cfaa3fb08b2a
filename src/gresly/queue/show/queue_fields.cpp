#include "gresly/queue/show/queue_fields.hpp"

#include "gresly/queue/process/identity.hpp"
#include "gresly/queue/run/streams.hpp"
#include "gresly/queue/show/values.hpp"

namespace gresly {
namespace {

std::string or_not_available(const std::string& text) {
    return text.empty() ? "N/A" : text;
}

std::string nodes_or_reason(const JobView& view) {
    const JobState state = view.job.state;
    const bool has_reason = state == JobState::pending || state == JobState::failed || state == JobState::timeout;
    return has_reason ? "(" + view.job.reason + ")" : node_list_of(view.job.grants);
}

/// `less` is in seconds.
std::string time_limit_less(const JobView& view, std::int64_t less) {
    return view.job.minutes ? format_short_duration((*view.job.minutes * 60) - less) : "UNLIMITED";
}

std::string expected_end(const JobView& view) {
    return format_timestamp(view.end(), view.start() ? "NONE" : "N/A");
}

std::string cpu_topology_asked(const JobView& view) {
    return fmt::format("{}:{}:{}", view.option_or("sockets-per-node", "*"), view.option_or("cores-per-socket", "*"),
                       view.option_or("threads-per-core", "*"));
}

std::string sharing_of(const JobView& view) {
    if (view.job.submission->option("exclusive")) {
        return "NO";
    }
    return view.job.submission->option("oversubscribe") ? "YES" : "OK";
}

constexpr auto squeue_fields = std::to_array<Field<JobView>>({
    {"a Account", "ACCOUNT", [](const JobView& v) { return v.option_or("account", "(null)"); }},
    {"A JobID", "JOBID", [](const JobView& v) { return std::to_string(v.record_id()); }},
    {"b tres-per-node Gres", "TRES_PER_NODE", [](const JobView& v) { return or_not_available(v.tres_per_node()); }},
    {"B BatchHost", "EXEC_HOST",
     [](const JobView& v) { return v.job.grants.empty() ? "n/a" : v.job.grants.front().node; }},
    {"c MinCpus", "MIN_CPUS",
     [](const JobView& v) { return v.option_or("mincpus", v.option_or("cpus-per-task", "1")); }},
    {"C NumCPUs", "CPUS", [](const JobView& v) { return std::to_string(v.totals().cpus); }},
    {"d MinTmpDisk", "MIN_TMP_DISK", always<"0">},
    {"D NumNodes", "NODES", [](const JobView& v) { return std::to_string(v.totals().nodes); }},
    {"e EndTime", "END_TIME", expected_end},
    {"E Dependency", "DEPENDENCY", [](const JobView& v) { return or_null(v.dependency); }},
    {"f Feature", "FEATURES", [](const JobView& v) { return v.option_or("constraint", "(null)"); }},
    {"F ArrayJobID", "ARRAY_JOB_ID", [](const JobView& v) { return std::to_string(v.job.submission->id); }},
    {"g GroupName", "GROUP", [](const JobView&) { return current_group_name(); }},
    {"G GroupID", "GROUP", [](const JobView&) { return std::to_string(current_user().group_id); }},
    {"h OverSubscribe", "OVER_SUBSCRIBE", sharing_of},
    {"H Sockets", "SOCKETS_PER_NODE", [](const JobView& v) { return v.option_or("sockets-per-node", "*"); }},
    {"i JobArrayID", "JOBID", [](const JobView& v) { return v.label(); }},
    {"I Cores", "CORES_PER_SOCKET", [](const JobView& v) { return v.option_or("cores-per-socket", "*"); }},
    {"j Name", "NAME", [](const JobView& v) { return v.job.name; }},
    {"J Threads", "THREADS_PER_CORE", [](const JobView& v) { return v.option_or("threads-per-core", "*"); }},
    {"k Comment", "COMMENT", [](const JobView& v) { return v.option_or("comment", "(null)"); }},
    {"K ArrayTaskID", "ARRAY_TASK_ID", [](const JobView& v) { return or_not_available(v.array_tasks()); }},
    {"l TimeLimit", "TIME_LIMIT", [](const JobView& v) { return time_limit_less(v, 0); }},
    {"L TimeLeft", "TIME_LEFT", [](const JobView& v) { return time_limit_less(v, v.elapsed()); }},
    {"m MinMemory", "MIN_MEMORY", [](const JobView& v) { return v.memory_asked(); }},
    {"M TimeUsed", "TIME", [](const JobView& v) { return format_short_duration(v.elapsed()); }},
    {"n ReqNodes", "REQ_NODES", [](const JobView& v) { return v.option("nodelist"); }},
    {"N NodeList", "NODELIST", [](const JobView& v) { return node_list_of(v.job.grants); }},
    {"o Command", "COMMAND", [](const JobView& v) { return or_null(v.command()); }},
    {"O Contiguous", "CONTIGUOUS", always<"0">},
    {"p Priority", "PRIORITY",
     [](const JobView& v) { return std::string(v.job.held ? "0.00000000000000" : "0.00000000023283"); }},
    {"P Partition", "PARTITION", [](const JobView& v) { return v.job.partition; }},
    {"q QOS", "QOS", [](const JobView& v) { return v.option_or("qos", "(null)"); }},
    {"Q PriorityLong", "PRIORITY", [](const JobView& v) { return std::string(v.job.held ? "0" : "1"); }},
    {"r Reason", "REASON", [](const JobView& v) { return v.job.reason; }},
    {"R ReasonList", "NODELIST(REASON)", nodes_or_reason},
    {"S StartTime", "START_TIME", [](const JobView& v) { return format_timestamp(v.start(), "N/A"); }},
    {"t StateCompact", "ST", [](const JobView& v) { return std::string(short_name_of(v.job.state)); }},
    {"T State", "STATE", [](const JobView& v) { return std::string(name_of(v.job.state)); }},
    {"u UserName", "USER", [](const JobView&) { return current_user().name; }},
    {"U UserID", "UID", [](const JobView&) { return std::to_string(current_user().id); }},
    {"v Reservation", "RESERVATION", always<"(null)">},
    {"V SubmitTime", "SUBMIT_TIME", [](const JobView& v) { return format_timestamp(v.job.submission->submitted); }},
    {"w WCKey", "WCKEY", [](const JobView& v) { return v.option_or("wckey", "(null)"); }},
    {"W Licenses", "LICENSES", always<"(null)">},
    {"x ExcNodes", "EXC_NODES", [](const JobView& v) { return v.option("exclude"); }},
    {"X CoreSpec", "CORE_SPEC", always<"N/A">},
    {"y Nice", "NICE", always<"0">},
    {"Y SchedNodes", "SCHEDNODES", always<"(null)">},
    {"z SCT", "S:C:T", cpu_topology_asked},
    {"Z WorkDir", "WORK_DIR", [](const JobView& v) { return v.job.submission->work_directory(); }},
    {"cpus-per-task", "CPUS_PER_TASK", [](const JobView& v) { return v.option_or("cpus-per-task", "1"); }},
    {"exit_code", "EXIT_CODE", [](const JobView& v) { return format_exit(v.job.ending); }},
    {"NumTasks", "TASKS", [](const JobView& v) { return std::to_string(v.job.submission->asked.tasks); }},
    {"RestartCnt", "RESTART_COUNT", [](const JobView& v) { return std::to_string(v.job.restarts); }},
    {"StdErr", "STDERR", [](const JobView& v) { return stream_paths_of(v.job).error; }},
    {"StdIn", "STDIN", [](const JobView& v) { return stream_paths_of(v.job).input; }},
    {"StdOut", "STDOUT", [](const JobView& v) { return stream_paths_of(v.job).output; }},
    {"system_comment", "SYSTEM_COMMENT", [](const JobView& v) { return or_null(v.job.note); }},
    {"tres-alloc tres", "TRES_ALLOC", [](const JobView& v) { return format_tres(v.totals()); }},
    {"tres-per-job", "TRES_PER_JOB", [](const JobView& v) { return or_not_available(v.tres_per_job()); }},
    {"tres-per-task", "TRES_PER_TASK", [](const JobView& v) { return or_not_available(v.tres_per_task()); }},
});

}  // namespace

std::span<const Field<JobView>> queue_fields() {
    return squeue_fields;
}

}  // namespace gresly
