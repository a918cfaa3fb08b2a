#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/messages/messages.hpp"
#include "gresly/read/logs/messages.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

struct SelfEvident {
    SymptomKind symptom;
    /// Words that the message's line must hold as well, if any.
    std::string_view words;
    RuleId rule;
    std::string_view fix;
};

using enum SymptomKind;

constexpr auto self_evident = std::to_array<SelfEvident>({
    {gpu_required, "--gres", RuleId::gpu_not_requested, "add --gres=gpu:1, or use a partition without GPUs"},
    {gpu_required, "", RuleId::gpu_not_requested, "add --gpus-per-node=1, or use a partition without GPUs"},
    {option_removed, "", RuleId::removed_option, "remove or replace the setting that the message names, on every host"},
    {gpu_lost, "", RuleId::gpu_lost, "drain the node and power-cycle it; if the card stays away, reseat or replace it"},
    {device_file_missing, "", RuleId::device_file_missing,
     "if nvidia-smi creates the file, start nvidia-persistenced before slurmd; otherwise correct the driver or File="},
    {detection_unavailable, "", RuleId::autodetect_unavailable,
     "install the vendor's library and a Slurm built with it, or drop AutoDetect and give File= for each GPU"},
    {gres_cores_invalid, "", RuleId::core_affinity_invalid,
     "give Cores= as whole sockets, in the core numbers that follow from slurmd -C, or leave it out"},
    {shared_gres_invalid, "shard", RuleId::shard_misconfigured,
     "make the shard lines of gres.conf fit the node's Gres="},
    {shared_gres_invalid, "mps", RuleId::mps_misconfigured, "make the mps lines of gres.conf fit the node's Gres="},
    {gres_record_invalid, "fatal", RuleId::gres_conf_invalid,
     "correct the line of gres.conf that the message describes"},
    {configs_differ, "", RuleId::config_out_of_sync,
     "copy the controller's slurm.conf to the node and restart its slurmd"},
    {typed_and_untyped, "", RuleId::typed_untyped_mix, "ask for GPUs once, or give every GPU option the same type"},
    {select_plugin_unsupported, "", RuleId::select_plugin_unsupported,
     "ask with --gres=gpu:N alone, or have SelectType=select/cons_tres set on every host"},
    {options_conflict, "", RuleId::option_conflict, "drop one of the options that the message names"},
    {inconsistent_request, "", RuleId::option_conflict, "make the options that the message names agree, or drop one"},
    {over_partition_limit, "PartitionTimeLimit", RuleId::partition_limit_exceeded,
     "ask for no more time than the partition's MaxTime, or use another partition"},
    {over_partition_limit, "PartitionNodeLimit", RuleId::partition_limit_exceeded,
     "ask for a number of nodes that the partition allows, or use another partition"},
    {step_refused, "Step requested", RuleId::step_exceeds_job, "ask for the step's GPUs in the job's own options too"},
    {vendor_variables_conflict, "", RuleId::vendor_env_conflict,
     "keep the one variable that Slurm sets for the job's runtime, and unset the others"},
    {task_count_mismatch, "SLURM bash script", RuleId::task_count_mismatch,
     "set --ntasks-per-node to the number of devices, in place of --ntasks"},
    {task_count_mismatch, "configured in SLURM", RuleId::task_count_mismatch,
     "set --ntasks-per-node to the number of devices, and --nodes to num_nodes"},
});

/// What follows on a node whose slurmd has this fault.
std::vector<SymptomKind> aftermath_of(SymptomKind kind) {
    if (kind == detection_unavailable || kind == gpu_lost) {
        return {kind,          gres_without_file, gres_count_low,     gres_count_changed, registration_refused,
                daemon_failed, nodes_unavailable, device_file_missing};
    }
    if (kind == gpu_required) {
        return {kind, over_accounting_limit, invalid_gres};
    }
    if (kind == inconsistent_request) {
        return {kind, invalid_gres};
    }
    return kind < invalid_gres && kind != configs_differ
               ? std::vector{kind, registration_refused, daemon_failed, nodes_unavailable, config_refused}
               : std::vector{kind};
}

}  // namespace

void find_self_evident_faults(const Context& context, const OpenSymptoms& open, Findings& findings) {
    std::vector<SymptomKind> accounted_for;
    for (const SelfEvident& fault : self_evident) {
        std::vector<const Symptom*> seen = of_kind(open, fault.symptom);
        std::erase_if(seen, [&](const Symptom* symptom) {
            return !contains_ignoring_case(context.sources.text(context.sources.line_of(symptom->at)), fault.words);
        });
        if (seen.empty() || std::ranges::count(accounted_for, fault.symptom) > 0) {
            continue;
        }
        const SymptomAdvice advice = advice_for(*seen.front());
        Finding finding{.rule = fault.rule,
                        .severity = fault.symptom == configs_differ ? Severity::warning : Severity::error,
                        .message = std::string(advice.meaning),
                        .at = {{seen.front()->at, "the message names the fault"}},
                        .predicts = aftermath_of(fault.symptom),
                        .fix = Fix{.summary = std::string(fault.fix)}};
        if (const Span setting = setting_named_by(context, *seen.front()); setting.has_source()) {
            finding.at.insert(finding.at.begin(), {setting, "what the message is about"});
        } else if (fault.symptom != gpu_lost) {
            finding.notes = {"to find the line to change, add the output of: " + advice.needs};
        }
        for (const Symptom* symptom : seen) {
            finding.nodes.insert(finding.nodes.end(), symptom->nodes.begin(), symptom->nodes.end());
        }
        accounted_for.insert(accounted_for.end(), finding.predicts.begin(), finding.predicts.end());
        findings.add(std::move(finding));
    }
}

}  // namespace gresly
