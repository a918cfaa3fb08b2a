#include "gresly/base/hostlist.hpp"
#include "gresly/base/process.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/queue/commands/selection.hpp"
#include "gresly/queue/process/lifeline.hpp"
#include "gresly/queue/schedule/change.hpp"
#include "gresly/queue/schedule/conditions.hpp"
#include "gresly/queue/schedule/lifecycle.hpp"
#include "gresly/queue/show/details.hpp"

namespace gresly {
namespace {

constexpr auto scontrol_flags =
    std::to_array<Flag>({{"all", 'a'}, {"details", 'd'}, {"oneliner", 'o'}, {"quiet", 'Q'}});

bool abbreviates(std::string_view word, std::string_view keyword, std::size_t least) {
    return word.size() >= least && starts_with_ignoring_case(keyword, word);
}

Result<int> show_jobs(const QueueCall& call, const Flags& flags, const std::vector<std::string>& names) {
    const auto targets = parse_job_targets(names);
    const auto site = flags.has("details") ? call.queue.site() : nullptr;
    if (const Error* error = first_error(targets, site)) {
        return tl::unexpected(*error);
    }
    Store& store = call.queue.store();
    std::string text;
    const Result<> read = store.read([&] {
        auto jobs = names.empty() ? store.jobs_since(current_time() - recent_seconds) : jobs_targeted(store, *targets);
        for (const JobView& view : views_of(store, std::move(jobs), true)) {
            text += format_details(job_details(view, *site), flags.has("oneliner"));
        }
    });
    if (read && text.empty() && !names.empty()) {
        print_error_text("slurm_load_jobs error: Invalid job id specified\n");
        return 1;
    }
    return read.and_then([&] { return print_output(text.empty() ? "No jobs in the system\n" : text); });
}

Result<int> show_nodes(const QueueCall& call, const Flags& flags, const std::vector<std::string>& lists) {
    const auto site = call.queue.site();
    auto names = lists.empty() ? std::vector<std::string>() : expand_hostlist(join(lists, ","));
    std::vector<JobRecord> active;
    const Result<> read = call.queue.store().read([&] { active = call.queue.store().active_jobs(); });
    if (const Error* error = first_error(site, names, read)) {
        return tl::unexpected(*error);
    }
    if (lists.empty()) {
        std::ranges::transform((*site)->cluster.nodes, std::back_inserter(*names), &ClusterNode::name);
    }
    const SiteUsage usage(**site, active);
    std::string text;
    for (const std::string& name : *names) {
        const auto node = (*site)->node_named(name);
        if (!node) {
            return print_output(fmt::format("{}Node {} not found\n", text, printable(name)), 1);
        }
        text += format_details(node_details(usage, *node, flags.has("details")), flags.has("oneliner"));
    }
    return print_output(text);
}

Result<int> show_partitions(const QueueCall& call, const Flags& flags, const std::vector<std::string>& names) {
    return call.queue.site().and_then([&](const Site* site) {
        std::string text;
        for (const Partition& partition : site->cluster.partitions) {
            if (names.empty() || partition.name == names.front()) {
                text += format_details(partition_details(site->cluster, partition), flags.has("oneliner"));
            }
        }
        return text.empty() ? print_output(fmt::format("Partition {} not found\n", printable(names.front())), 1)
                            : print_output(text);
    });
}

/// "hostnames", "hostlist" or "hostlistsorted".
Result<int> show_hosts(std::string_view entity, const std::vector<std::string>& lists) {
    const std::string list = lists.empty() ? environment_variable("SLURM_JOB_NODELIST") : join(lists, ",");
    if (list.empty()) {
        return fail("host list is empty");
    }
    return expand_hostlist(list).and_then([&](const std::vector<std::string>& names) {
        if (abbreviates(entity, "hostnames", 5)) {
            return print_output(join(names, "\n") + '\n');
        }
        return print_output((abbreviates(entity, "hostlist", 5) ? compress_hostlist(names) : fold_hosts(names)) + '\n');
    });
}

Result<int> show_entity(const QueueCall& call, const Flags& flags, std::vector<std::string> names) {
    // "job=7" is "job 7".
    const std::string word = names.empty() ? "" : names.front();
    const std::string entity = word.substr(0, word.find('='));
    if (entity.size() < word.size()) {
        names.front() = word.substr(entity.size() + 1);
    } else if (!names.empty()) {
        names.erase(names.begin());
    }
    if (abbreviates(entity, "jobs", 1) || abbreviates(entity, "jobid", 1)) {
        return show_jobs(call, flags, names);
    }
    if (abbreviates(entity, "nodes", 1) || abbreviates(entity, "nodename", 1)) {
        return show_nodes(call, flags, names);
    }
    if (abbreviates(entity, "partitions", 1) || abbreviates(entity, "partitionname", 1)) {
        return show_partitions(call, flags, names);
    }
    if (abbreviates(entity, "hostnames", 5) || abbreviates(entity, "hostlistsorted", 5)) {
        return show_hosts(entity, names);
    }
    return fail("the local queue cannot show '{}'; it shows job, node, partition, hostnames and hostlist", entity);
}

/// Gives Slurm's complaint, if it has one.
std::string_view set_hold(Store& store, JobRecord& job, bool held) {
    if (job.ended) {
        return "Job has already finished";
    }
    job.held = held;
    job.state == JobState::pending ? review_job(store, job) : store.save(job);
    return {};
}

std::string_view requeue_job(Store& store, JobRecord& job, bool held) {
    if (job.state == JobState::pending) {
        return "Job is pending execution";
    }
    if (job.attached) {
        return "Only batch jobs are accepted or processed";
    }
    if (job.submission->option("no-requeue")) {
        return "Requested operation is presently disabled";
    }
    if (!store.payload(job.submission->id)) {
        return "Job has already finished";
    }
    job.held = job.held || held;
    job.is_active() ? begin_ending(store, job, JobState::pending) : finish_job(store, job, JobState::pending);
    return {};
}

using JobAction = std::string_view (*)(Store&, JobRecord&, bool held);

Result<int> control_jobs(const QueueCall& call, const std::vector<std::string>& names, JobAction action, bool held) {
    const auto targets = parse_job_targets(names);
    if (!targets || targets->empty()) {
        return targets ? fail("too few arguments: name a job") : pass_on(targets);
    }
    Store& store = call.queue.store();
    std::string complaints;
    std::vector<std::string> supervisors;
    const Result<> done = change_queue(call.queue, [&] {
        for (const JobTarget& target : *targets) {
            // One task of an array that it applies to is enough.
            std::string_view complaint = "Invalid job id specified";
            for (JobRecord& job : jobs_named(store, target.job)) {
                const std::string_view own = action(store, job, held);
                complaint = complaint.empty() ? complaint : own;
                if (job.is_active()) {
                    supervisors.push_back(call.queue.folder().supervisor_lifeline(job));
                }
            }
            complaints += complaint.empty() ? "" : fmt::format("{} for job {}\n", complaint, target.text);
        }
        return Result<>();
    });
    return done.map([&] {
        std::ranges::for_each(supervisors, [](const std::string& lifeline) { send_note(lifeline); });
        print_error_text(complaints);
        return complaints.empty() ? 0 : 1;
    });
}

Result<int> control_queue(const QueueCall& call, const Flags& flags) {
    if (flags.operands().empty()) {
        return fail("name a command; try 'scontrol --help'");
    }
    const std::string keyword = to_lower(flags.operands().front());
    const std::vector<std::string> rest(flags.operands().begin() + 1, flags.operands().end());
    if (abbreviates(keyword, "show", 3)) {
        return show_entity(call, flags, rest);
    }
    if (keyword == "hold" || keyword == "uhold" || keyword == "release") {
        return control_jobs(call, rest, set_hold, keyword != "release");
    }
    if (keyword == "requeue" || keyword == "requeuehold") {
        return control_jobs(call, rest, requeue_job, keyword != "requeue");
    }
    return fail("the local queue has no '{}'; it has show, hold, release, requeue and requeuehold", keyword);
}

}  // namespace

Result<int> run_scontrol(const QueueCall& call) {
    return with_flags(call, scontrol_flags, control_queue);
}

}  // namespace gresly
