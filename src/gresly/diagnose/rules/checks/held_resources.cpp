// What running jobs hold, where it keeps a waiting job from idle GPUs.
#include "gresly/base/text.hpp"
#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/context.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gresly {

namespace {

/// Whether a listing shows a waiting job that could use the partition, or shows no waiting job's partition at all.
bool is_awaited(const Context& context, std::span<const std::string> partitions) {
    bool names_one = false;
    for (const ReportedJob& job : context.cluster.slurm.jobs) {
        const std::vector<std::string_view> wanted = split(job.partition.or_empty(), ',');
        if (job.state.or_empty() == "PENDING" && !wanted.empty() && !partitions.empty()) {
            names_one = true;
            if (std::ranges::find_first_of(wanted, partitions) != wanted.end()) {
                return true;
            }
        }
    }
    return !names_one;
}

Finding waiting_beside_idle_gpus(std::string message, Label label, std::string fix) {
    return {.message = std::move(message),
            .at = {std::move(label)},
            .predicts = {SymptomKind::job_waits_for_resources},
            .fix = Fix{.summary = std::move(fix)},
            .assumes = {"the waiting job could use those GPUs"}};
}

std::optional<Finding> find_job_holding_more(const Context& context) {
    for (const ReportedJob& job : context.saw(SymptomKind::job_waits_for_resources) == nullptr
                                      ? std::span<const ReportedJob>()
                                      : context.cluster.slurm.jobs) {
        const Located<std::string>* const asked = job.values.find("ReqTRES");
        const Located<std::string>* const held = job.values.find("AllocTRES");
        if (asked != nullptr && held != nullptr && tres_count(asked->value, "gres/gpu") > 0 &&
            tres_count(asked->value, "gres/gpu") < tres_count(held->value, "gres/gpu") &&
            is_awaited(context, std::vector<std::string>(job.partition.is_known() ? 1 : 0, job.partition.or_empty()))) {
            return waiting_beside_idle_gpus(
                fmt::format("job {} holds more GPUs than it asked for, as one that is given a whole node does, so "
                            "other jobs wait beside idle GPUs",
                            job.id),
                {held->at, "more than ReqTRES"},
                "drop --exclusive from the job, or OverSubscribe=EXCLUSIVE from its partition");
        }
    }
    return std::nullopt;
}

std::optional<Finding> find_node_without_free_memory(const Context& context) {
    for (const ReportedNode& node : context.saw(SymptomKind::job_waits_for_resources) == nullptr
                                        ? std::span<const ReportedNode>()
                                        : context.cluster.slurm.nodes) {
        const std::string& all = node.configured_tres.or_empty();
        const std::string& held = node.allocated_tres.or_empty();
        if (tres_count(held, "mem") > 0 && tres_count(held, "mem") >= tres_count(all, "mem") &&
            tres_count(held, "gres/gpu") < tres_count(all, "gres/gpu") && is_awaited(context, node.partitions)) {
            return waiting_beside_idle_gpus(
                fmt::format("running jobs hold all of the memory of {}, so no job can use its free GPUs", node.name),
                {node.allocated_tres.at(), "all of the memory, and only some of the GPUs"},
                "have jobs ask for the memory that they need, and set a default such as DefMemPerGPU");
        }
    }
    return std::nullopt;
}

const Check<Context> holding_more_check{RuleId::whole_node_taken, find_job_holding_more};
const Check<Context> free_memory_check{RuleId::memory_strands_gpus, find_node_without_free_memory};

}  // namespace

}  // namespace gresly
