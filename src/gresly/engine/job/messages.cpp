#include "gresly/engine/job/messages.hpp"

#include "gresly/base/text.hpp"
#include "gresly/catalogue/reasons.hpp"
#include "gresly/catalogue/slurm_words.hpp"
#include "gresly/engine/job/command_messages.hpp"
#include "gresly/model/job_behaviours.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {
namespace {

bool involves(const Refusal& refusal, Option option) {
    return std::ranges::count(refusal.settings, option, &GivenOption::option) > 0;
}

/// The text of Slurm's error code.
std::string_view error_text(const Refusal& refusal, Release release) {
    const bool is_tres = release.has(behaviour::malformed_gres_is_invalid_tres) ||
                         (release.has(behaviour::gres_spelt_with_colon) && refusal.by == RefusedBy::controller);
    return words_of(refusal.reason == RefusalReason::malformed_gres && is_tres ? SlurmMessage::invalid_tres
                                                                               : words_of(refusal.reason).error)
        .text;
}

std::string indivisible_detail(const Refusal& refusal) {
    if (involves(refusal, Option::ntasks_per_gpu)) {
        return "Failed to validate job spec. -n/--ntasks has to be a multiple of --ntasks-per-gpu.";
    }
    if (involves(refusal, Option::gpus_per_socket)) {
        return "Failed to validate job spec. Based on --gres=gpu/--gpus-per-node and --gpus-per-socket required number "
               "of sockets differ from --sockets-per-node.";
    }
    return involves(refusal, Option::gres) || involves(refusal, Option::gpus_per_node)
               ? "Failed to validate job spec, --gpus is not multiple of --gres=gpu/--gpus-per-node"
               : "Failed to validate job spec, --gpus not multiple of --gpus-per-task";
}

std::string per_gpu_detail(const Refusal& refusal, Release release) {
    const bool is_tres = release.has(behaviour::gres_spelt_as_tres);
    if (involves(refusal, Option::ntasks_per_gpu)) {
        return "--ntasks-per-tres needs either a GRES GPU specification or a node/ntask specification";
    }
    if (involves(refusal, Option::cpus_per_gpu) && !release.has(behaviour::cpus_per_gpu_needs_gpus)) {
        return "";
    }
    return fmt::format("Requested {}_per_tres=gres{}gpu:{} but did not request any GPU.",
                       involves(refusal, Option::cpus_per_gpu) ? "cpus" : "mem", is_tres ? '/' : ':', refusal.wanted);
}

/// The line with which a command that checks GRES itself names the conflict.
std::string gres_detail(const Refusal& refusal, Release release) {
    switch (refusal.reason) {
    case RefusalReason::options_conflict: return "--cpus-per-gpu is mutually exclusive with --cpus-per-task";
    case RefusalReason::gpu_counts_out_of_order:
        return fmt::format("Failed to ensure --gpus >= --gres=gpu/--gpus-per-node >= --gpus-per-{}",
                           involves(refusal, Option::gpus_per_task) ? "task" : "socket");
    case RefusalReason::fewer_gpus_than_nodes: return "Failed to validate job spec, --gpus < -N";
    case RefusalReason::gpus_not_a_multiple: return indivisible_detail(refusal);
    case RefusalReason::node_count_conflict:
        return fmt::format("Failed to validate job spec. Based on --gpu and --gres=gpu/--gpus-per-node required nodes "
                           "({}) doesn't fall between min_nodes ({}) and max_nodes ({}) boundaries.",
                           refusal.wanted, refusal.node_bounds.least, refusal.node_bounds.most);
    case RefusalReason::task_count_conflict:
        return involves(refusal, Option::gpus)
                   ? "Failed to validate job spec. Based on --gpus and --gpus-per-task number of requested tasks "
                     "differ from -n/--ntasks."
                   : "Failed to validate job spec. Based on --gres=gpu/--gpus-per-node and --gpus-per-task requested "
                     "number of tasks per node differ from --ntasks-per-node.";
    case RefusalReason::gpus_per_task_without_tasks:
        return fmt::format("Failed to validate job spec. --gpus-per-task {}used without either --gpus or -n/--ntasks "
                           "is not allowed.",
                           release.has(behaviour::tres_variables) ? "or --tres-per-task " : "");
    case RefusalReason::gpus_per_socket_without_sockets:
        return "--gpus-per-socket option requires --sockets-per-node specification";
    case RefusalReason::per_gpu_without_gpus: return per_gpu_detail(refusal, release);
    default: return "";
    }
}

/// The line that the controller sends ahead of its error code.
std::string controller_hint(const Refusal& refusal) {
    if (refusal.reason == RefusalReason::unknown_partition) {
        return "invalid partition specified: " + refusal.subject;
    }
    if (refusal.breach) {
        return reason_for(*refusal.breach);
    }
    if (!refusal.lacking) {
        return "";
    }
    if (*refusal.lacking == NodeTest::sockets) {
        return "Socket, core and/or thread specification can not be satisfied";
    }
    return *refusal.lacking == NodeTest::memory ? "Memory specification can not be satisfied"
                                                : "CPU count per node can not be satisfied";
}

/// The sentence that stands as the Reason of a job which a partition does not let in.
std::string barrier_reason(const Refusal& refusal, const Barrier& barrier) {
    const std::string list = join(barrier.list, ",");
    if (refusal.reason == RefusalReason::group_barred) {
        return fmt::format("uid {} not in group permitted to use this partition ({}). groups allowed: {}",
                           barrier.uid ? std::to_string(*barrier.uid) : barrier.name, refusal.subject, list);
    }
    return fmt::format("Job's {} not permitted to use this partition ({} {} {} {} {})",
                       refusal.reason == RefusalReason::qos_barred ? "QOS" : "account", refusal.subject,
                       barrier.is_denied ? "denies" : "allows", list, barrier.is_denied ? "including" : "not",
                       barrier.name);
}

std::string_view failure_prefix(const Refusal& refusal, SlurmCommand command) {
    if (refusal.by == RefusedBy::command) {
        return "";
    }
    if (words_of(refusal.reason).basis == RefusalBasis::job) {
        return "Unable to create step for job: ";
    }
    if (command == SlurmCommand::srun) {
        return "Unable to allocate resources: ";
    }
    return command == SlurmCommand::sbatch ? "Batch job submission failed: " : "Job submit/allocate failed: ";
}

}  // namespace

std::vector<std::string> slurm_error_lines(const Refusal& refusal, SlurmCommand command, Release release) {
    if (refusal.verdict() != Verdict::rejected) {
        return {};
    }
    if (auto lines = option_error_lines(refusal, command, release); !lines.empty()) {
        return lines;
    }
    if (refusal.reason == RefusalReason::uneven_segments && release.has(behaviour::command_checks_segments)) {
        return {fmt::format("{}: fatal: --segment={} does not fit the job size ({}): node count must be evenly "
                            "divisible by segment size",
                            name_of(command), refusal.limit, refusal.wanted)};
    }
    std::vector<std::string> lines;
    const std::string detail =
        refusal.by == RefusedBy::command ? gres_detail(refusal, release) : controller_hint(refusal);
    if (!detail.empty()) {
        lines.push_back(fmt::format("{}: error: {}", name_of(command), detail));
    }
    if (refusal.reason != RefusalReason::gpus_per_socket_without_sockets ||
        release.has(behaviour::command_checks_gres)) {
        lines.push_back(fmt::format("{}: error: {}{}", name_of(command), failure_prefix(refusal, command),
                                    error_text(refusal, release)));
    }
    return lines;
}

std::string pending_reason(const Refusal& refusal, Release release) {
    if (refusal.breach) {
        return reason_for(*refusal.breach);
    }
    if (refusal.barrier && (refusal.reason != RefusalReason::account_barred ||
                            !release.has(behaviour::barred_account_is_partition_config))) {
        return barrier_reason(refusal, *refusal.barrier);
    }
    if (refusal.nodes_named) {
        return refusal.nodes_named->empty() ? std::string(reason::reserved)
                                            : std::string(reason::unavailable) + *refusal.nodes_named;
    }
    SlurmMessage usual = words_of(refusal.reason).reason;
    if (refusal.oversize) {
        usual =
            *refusal.oversize == NodeTest::cpus ? SlurmMessage::partition_config : SlurmMessage::partition_node_limit;
    }
    return std::string(words_of(usual).text);
}

std::string slurm_message(const Refusal& refusal, SlurmCommand command, Release release) {
    return refusal.verdict() == Verdict::never_starts ? pending_reason(refusal, release)
                                                      : join(slurm_error_lines(refusal, command, release), "\n");
}

}  // namespace gresly
