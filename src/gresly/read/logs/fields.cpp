#include "gresly/read/logs/fields.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"
#include "gresly/catalogue/symptoms.hpp"
#include "gresly/model/hardware.hpp"

namespace gresly {

namespace {

/// A larger number is not a count of GPUs, nodes or ranks.
std::optional<int> count_matching(const Pattern& pattern, std::string_view line) {
    constexpr int largest = 1 << 15;
    const std::optional<int> count = parse_integer(pattern.group_in(line));
    return count < largest ? count : std::nullopt;
}

std::vector<std::string> options_named_in(std::string_view line) {
    static const Pattern name(R"((?:--|SLURM_)([\w-]+))");
    std::vector<std::string> names;
    for (const std::string_view word : split_words(line)) {
        if (const std::string option = replace_all(to_lower(name.group_in(word)), "_", "-"); !option.empty()) {
            names.push_back(option == "mem-per-node" ? "mem" : option);
        }
    }
    return names;
}

void read_daemon_fields(std::string_view line, SymptomFields& fields) {
    static const Pattern found(R"((?:\(|found:)(\d+) (?:<|&lt;|configured))");
    static const Pattern wanted(R"((?:\d (?:<|&lt;) |configured:)(\d+))");
    static const Pattern file(R"((\w+\.conf)\b)");
    fields.found = count_matching(found, line);
    fields.wanted = count_matching(wanted, line);
    fields.file = file.group_in(line);
}

void read_submission_fields(std::string_view line, SymptomFields& fields) {
    static const Pattern by_controller(
        "(?:submission failed|allocate resources|allocation failure|submit/allocate failed): ");
    static const Pattern by_command("(?:sbatch|srun|salloc): error: Invalid");
    if (by_controller.occurs_in(line)) {
        fields.refused_by = RefusedBy::controller;
    } else if (by_command.occurs_in(line)) {
        fields.refused_by = RefusedBy::command;
    }
    fields.options = options_named_in(line);
}

/// An Xid's address lacks the function.
void read_card(std::string_view line, SymptomFields& fields) {
    static const Pattern address(R"(([\da-fA-F]{4,8}:[\da-fA-F]{2}:[\da-fA-F]{2})\b)");
    static const Pattern xid(R"(Xid \([^)]*\): (\d+))");
    const std::string_view found =
        address.group_in(line.substr(std::min({line.find("NVRM"), line.find("amdgpu"), line.size()})));
    fields.pci_address = found.empty() ? "" : normal_pci_address(std::string(found) + ".0");
    fields.xid = count_matching(xid, line).value_or(0);
}

/// Of "sm_80 sm_86 sm_90.".
std::vector<int> capabilities_in(std::string_view line) {
    static const Pattern name(R"(^sm_(\d+))");
    std::vector<int> found;
    for (const std::string_view word : split_words(line)) {
        if (const std::optional<int> number = count_matching(name, word)) {
            found.push_back(*number);
        }
    }
    return found;
}

/// Lightning names what it expects when it complains, and both it and PyTorch while they wait.
void read_world(std::string_view line, SymptomFields& fields) {
    static const Pattern devices(R"(devices=([1-9]\d*))");
    static const Pattern nodes(R"(num_nodes=([1-9]\d*))");
    static const Pattern joined(R"((?:worker_count=|\. )(\d+)(?:,|/\d+ clients))");
    static const Pattern awaited(R"((?:world_size=|\d/)([1-9]\d*)(?:, worker_count| clients joined|\s*$))");
    fields.devices = count_matching(devices, line);
    fields.node_count = count_matching(nodes, line);
    fields.found = count_matching(joined, line);
    fields.wanted = count_matching(awaited, line);

    fields.options = options_named_in(line);
}

}  // namespace

SymptomFields read_fields(SymptomKind kind, std::string_view line) {
    static const Pattern several(R"(Process \d+ has .*(?:Process \d+|this process) has )");
    static const Pattern falls_back(R"((?i)(?:us(?:e|ing)|back to|running on)(?: the)? CPU|available: False)");
    static const Pattern rocm("No HIP GPUs|no ROCm-capable|hipErrorNoDevice|/dev/kfd");
    static const Pattern in_nccl("Cuda failure|(?i:unhandled cuda error)|ncclUnhandledCudaError");
    SymptomFields fields{.is_fatal = contains(line, "fatal")};
    if (meaning_of(kind).phase == Phase::driver) {
        read_card(line, fields);
    }
    if (meaning_of(kind).phase == Phase::daemon && !is_unknown_wording(kind)) {
        read_daemon_fields(line, fields);
    } else if (meaning_of(kind).phase == Phase::submission) {
        read_submission_fields(line, fields);
    } else if (kind == SymptomKind::task_count_mismatch || kind == SymptomKind::rendezvous_stalled) {
        read_world(line, fields);
    } else if (kind == SymptomKind::no_kernel_for_gpu && contains(line, "supports CUDA capabilities")) {
        fields.capabilities = capabilities_in(line);
    } else if (kind == SymptomKind::other_gpu_error) {
        fields.is_cuda_failure_in_nccl = in_nccl.occurs_in(line);
    } else if (kind == SymptomKind::out_of_gpu_memory) {
        fields.shows_other_processes = several.occurs_in(line);
    } else if (kind == SymptomKind::no_gpu_visible || kind == SymptomKind::no_driver) {
        fields.falls_back_to_cpu = falls_back.occurs_in(line);
        fields.is_from_rocm = rocm.occurs_in(line);
    }
    return fields;
}

}  // namespace gresly
