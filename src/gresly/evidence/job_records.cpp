#include "gresly/evidence/job_records.hpp"

#include "gresly/base/text.hpp"
#include "gresly/model/slurm_values.hpp"
#include "gresly/read/options/request.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

struct RecordField {
    std::string_view key;
    std::string_view option;
};

constexpr std::array plain_fields{
    RecordField{"JobName", "job-name"},
    RecordField{"Partition", "partition"},
    RecordField{"NumNodes", "nodes"},
    RecordField{"TimeLimit", "time"},
    RecordField{"MinMemoryNode", "mem"},
    RecordField{"MinMemoryCPU", "mem-per-cpu"},
    RecordField{"Features", "constraint"},
    RecordField{"Prefer", "prefer"},
    RecordField{"ReqNodeList", "nodelist"},
    RecordField{"ExcNodeList", "exclude"},
    RecordField{"Reservation", "reservation"},
    RecordField{"Account", "account"},
    RecordField{"QOS", "qos"},
    RecordField{"TimeMin", "time-min"},
    RecordField{"Dependency", "dependency"},
};

/// Each lists resources, of which the option takes the GPUs.
constexpr std::array gpu_fields{
    RecordField{"TresPerJob", "gpus"},           RecordField{"TresPerSocket", "gpus-per-socket"},
    RecordField{"TresPerTask", "gpus-per-task"}, RecordField{"CpusPerTres", "cpus-per-gpu"},
    RecordField{"MemPerTres", "mem-per-gpu"},
};

const Located<std::string>* field_set(const ReportedJob& record, std::string_view key) {
    const Located<std::string>* field = record.values.find(key);
    const bool unset = field == nullptr || field->value.empty() || field->value == "(null)" || field->value == "N/A" ||
                       field->value == "Partition_Limit" || field->value == "UNLIMITED";
    return unset ? nullptr : field;
}

/// "gres/gpu:a100=2", "gres:gpu:a100:2" and "gpu:a100:2" are all "gpu:a100:2".
std::vector<std::string> resources_in(const Located<std::string>& field) {
    std::vector<std::string> resources;
    for (const std::string_view item : split(field.value, ',')) {
        if (!item.starts_with("cpu=") && !item.starts_with("cpu:")) {
            resources.push_back(replace_all(without_gres_prefix(item), "=", ":"));
        }
    }
    return resources;
}

void add_gpu_options(const ReportedJob& record, Request& request) {
    if (const auto* field = field_set(record, "TresPerNode")) {
        request.set(make_option("gres", join(resources_in(*field), ","), field->at));
    }
    for (const auto& [key, option] : gpu_fields) {
        const auto* field = field_set(record, key);
        if (field == nullptr) {
            continue;
        }
        for (const std::string& resource : resources_in(*field)) {
            if (resource == "gpu" || resource.starts_with("gpu:")) {
                request.set(make_option(option, resource == "gpu" ? "1" : resource.substr(4), field->at));
            }
        }
    }
}

/// A record shows 1 for a count that was not asked for.
void add_task_options(const ReportedJob& record, Request& request) {
    const auto add_count = [&](std::string_view key, std::string_view option, int least) {
        const auto* field = field_set(record, key);
        if (field == nullptr) {
            return;
        }
        const std::string first = field->value.substr(0, field->value.find(':'));
        if (parse_integer(first) >= least) {
            request.set(make_option(option, first, field->at));
        }
    };
    add_count("NumTasks", "ntasks", request.has(Option::gpus_per_task) ? 1 : 2);
    add_count("NtasksPerN:B:S:C", "ntasks-per-node", 1);
    if (!request.has(Option::cpus_per_gpu)) {
        add_count("CPUs/Task", "cpus-per-task", 2);
    }
    if (const std::string_view sharing = exclusiveness_of(record); !sharing.empty()) {
        request.set(make_option(
            "exclusive", sharing == "USER" ? "user" : "",
            field_set(record, record.values.find("Exclusive") != nullptr ? "Exclusive" : "OverSubscribe")->at));
    }
}

}  // namespace

std::string_view user_of(const ReportedJob& record) {
    const std::string_view user = record.values.text("UserId");
    return user.substr(0, user.find('('));
}

std::string_view exclusiveness_of(const ReportedJob& record) {
    // Where a record has Exclusive, OverSubscribe=NO is the usual case.
    if (const std::string_view own = record.values.text("Exclusive"); !own.empty()) {
        return own == "NODE" || own == "USER" ? own : "";
    }
    const std::string_view sharing = record.values.text("OverSubscribe");
    return sharing == "NO" ? "NODE" : sharing.substr(0, sharing == "USER" ? sharing.size() : 0);
}

bool has_started(const ReportedJob& record) {
    return record.state.or_empty() != "PENDING" && record.reason.or_empty() != "BadConstraints";
}

std::optional<Submission> submission_of(const ReportedJob& record, bool also_without_gpus) {
    const auto is_shown = [&](std::string_view key) { return field_set(record, key) != nullptr; };
    const Located<std::string>* all = field_set(record, is_shown("ReqTRES") ? "ReqTRES" : "TRES");
    const bool asks_for_gres = is_shown("TresPerNode") || std::ranges::any_of(gpu_fields, is_shown, &RecordField::key);
    if (!asks_for_gres && (!also_without_gpus || all == nullptr || contains(all->value, "gres/"))) {
        return std::nullopt;
    }
    Submission job{.form = SubmissionForm::job_record,
                   .at = record.at,
                   .partial = true,
                   .result = SubmitResult::accepted,
                   .output = {record.reason.at()},
                   .id = record.id};
    if (record.partition.is_known()) {
        job.request.set(make_option("partition", record.partition.value(), record.partition.at()));
    }
    add_gpu_options(record, job.request);
    for (const auto& [key, option] : plain_fields) {
        const auto* field = field_set(record, key);
        const bool is_memory = option.starts_with("mem") || option == "time-min";
        // Zero stands for "not asked" as well as for "all".
        if (field != nullptr &&
            (!is_memory || (field->value != "0" && (option == "time-min" || !job.request.has(Option::mem_per_gpu))))) {
            job.request.set(make_option(option, field->value, field->at));
        }
    }
    add_task_options(record, job.request);
    job.request.user = user_of(record);
    job.request.queued_as = record.id;
    job.request.replaced.clear();
    return job;
}

}  // namespace gresly
