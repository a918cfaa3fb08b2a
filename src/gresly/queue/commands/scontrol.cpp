#include "gresly/base/hostlist.hpp"
#include "gresly/base/process.hpp"
#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/queue/commands/enqueue.hpp"
#include "gresly/queue/commands/job_control.hpp"
#include "gresly/queue/commands/selection.hpp"
#include "gresly/queue/process/lifeline.hpp"
#include "gresly/queue/show/details.hpp"
#include "gresly/queue/show/values.hpp"

namespace gresly {
namespace {

constexpr auto scontrol_flags =
    std::to_array<Flag>({{"all", 'a', Flag::Value::none, "ALL"}, {"details", 'd'}, {"oneliner", 'o'}, {"quiet", 'Q'}});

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

std::string controller_status() {
    return fmt::format("Slurmctld(primary) at {} is UP\n", machine_name());
}

std::string config_text(const Site& site) {
    std::map<std::string, std::string> settings = site.settings;
    std::erase_if(settings, [](const auto& setting) { return contains(to_lower(setting.first), "pass"); });
    for (const auto& [key, value] : std::initializer_list<std::pair<const char*, std::string>>{
             {"AccountingStorageType", "accounting_storage/slurmdbd"},
             {"ClusterName", site.name},
             {"GresTypes", "gpu"},
             {"MaxArraySize", std::to_string(most_array_tasks)},
             {"MinJobAge", fmt::format("{} sec", recent_seconds)},
             {"MpiDefault", "(null)"},
             {"SelectType", "select/cons_tres"},
             {"SLURM_VERSION", site.release.name() + ".0"}}) {
        if (site.setting(key).empty()) {
            settings[key] = value;
        }
    }
    std::string text = fmt::format("Configuration data as of {}\n", format_timestamp(current_time()));
    for (const auto& [key, value] : settings) {
        text += fmt::format("{:23} = {}\n", key, printable(value));
    }
    return text + '\n' + controller_status();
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
    if (abbreviates(entity, "config", 1)) {
        return call.queue.site().and_then([](const Site* site) { return print_output(config_text(*site)); });
    }
    if (abbreviates(entity, "hostnames", 5) || abbreviates(entity, "hostlistsorted", 5)) {
        return show_hosts(entity, names);
    }
    return fail("the local queue cannot show '{}'; it shows job, node, partition, config, hostnames and hostlist",
                entity);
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
        return hold_jobs(call, rest, keyword != "release");
    }
    if (keyword == "requeue" || keyword == "requeuehold") {
        return requeue_jobs(call, rest, keyword != "requeue");
    }
    if (abbreviates(keyword, "update", 1)) {
        return update_jobs(call, rest);
    }
    if (keyword == "ping") {
        return print_output(controller_status());
    }
    return fail("the local queue has no '{}'; it has show, hold, release, requeue, requeuehold, update and ping",
                keyword);
}

}  // namespace

Result<int> run_scontrol(const QueueCall& call) {
    return with_flags(call, scontrol_flags, control_queue);
}

}  // namespace gresly
