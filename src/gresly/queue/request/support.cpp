#include "gresly/queue/request/support.hpp"

#include "gresly/base/text.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

// What is in none of these lists is refused, so that a newly modelled option is never ignored.
constexpr auto placement_names = std::to_array<std::string_view>({
    "account",
    "constraint",
    "cores-per-socket",
    "cpu-bind",
    "cpus-per-gpu",
    "cpus-per-task",
    "distribution",
    "exact",
    "exclude",
    "exclusive",
    "extra-node-info",
    "gpu-bind",
    "gpus",
    "gpus-per-node",
    "gpus-per-socket",
    "gpus-per-task",
    "gres",
    "gres-flags",
    "hint",
    "mem",
    "mem-per-cpu",
    "mem-per-gpu",
    "mincpus",
    "nodelist",
    "nodes",
    "ntasks",
    "ntasks-per-core",
    "ntasks-per-gpu",
    "ntasks-per-node",
    "ntasks-per-socket",
    "overcommit",
    "overlap",
    "oversubscribe",
    "partition",
    "qos",
    "relative",
    "sockets-per-node",
    "threads-per-core",
    "time",
    "time-min",
    "tres-bind",
    "tres-per-task",
    "whole",
});
static_assert(std::ranges::is_sorted(placement_names));

constexpr auto acted_on_names = std::to_array<std::string_view>({
    "array", "begin",      "chdir",     "clusters",         "dependency",
    "error", "export",     "hold",      "ignore-pbs",       "immediate",
    "input", "job-name",   "jobid",     "kill-on-bad-exit", "kill-on-invalid-dep",
    "label", "no-requeue", "open-mode", "output",           "parsable",
    "pty",   "quiet",      "requeue",   "signal",           "test-only",
    "wait",  "wrap",
});

/// Labels, and tuning of machinery that the queue does not have.
constexpr auto harmless_names = std::to_array<std::string_view>({
    "acctg-freq",
    "bell",
    "comment",
    "disable-status",
    "external-launcher",
    "msg-timeout",
    "no-bell",
    "no-kill",
    "quit-on-interrupt",
    "slurmd-debug",
    "stepmgr",
    "threads",
    "treewidth",
    "unbuffered",
    "verbose",
    "wait-all-nodes",
    "wckey",
});

constexpr auto other_cluster_names = std::to_array<std::string_view>({
    "container",
    "contiguous",
    "cpu-freq",
    "gpu-freq",
    "licenses",
    "mem-bind",
    "mpi",
    "network",
    "nice",
    "prefer",
    "priority",
    "profile",
    "reservation",
    "switches",
    "tmp",
});

/// Values that ask for what happens anyway.
bool asks_for_nothing(const GivenOption& option) {
    const std::string value = to_lower(option.value.text);
    return ((option.name == "mpi" || option.name == "mail-type") && value == "none") ||
           (option.name == "nice" && value == "0") || option.name == "mail-user";
}

}  // namespace

bool decides_placement(std::string_view name) {
    return std::ranges::binary_search(placement_names, name);
}

Support support_for(const GivenOption& option) {
    const auto is_among = [&](const auto& names) { return std::ranges::find(names, option.name) != names.end(); };
    if (decides_placement(option.name)) {
        return Support::placement;
    }
    if (is_among(acted_on_names) || is_among(harmless_names) || asks_for_nothing(option) ||
        (option.name == "mpi" && option.value.text.starts_with("pmix"))) {
        return Support::other;
    }
    if (option.name == "mail-type") {
        return Support::mail;
    }
    const bool is_a_sites = option.option == Option::plugin || option.option == Option::foreign;
    return is_a_sites || is_among(other_cluster_names) ? Support::elsewhere : Support::refused;
}

}  // namespace gresly
