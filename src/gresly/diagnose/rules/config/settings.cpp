#include "gresly/base/text.hpp"
#include "gresly/base/wording.hpp"
#include "gresly/diagnose/rules/config/copies.hpp"
#include "gresly/diagnose/rules/config/rules.hpp"
#include "gresly/model/node_behaviours.hpp"
#include "gresly/model/site_behaviours.hpp"
#include "gresly/simulate/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gresly {
namespace {

Finding controller_failure(RuleId rule, std::string_view cause, Label label, Fix fix) {
    return {.rule = rule,
            .message = fmt::format("{}, so slurmctld does not start", cause),
            .at = {std::move(label)},
            .predicts = {SymptomKind::config_refused, SymptomKind::setting_refused, SymptomKind::daemon_failed},
            .fix = std::move(fix),
            .then = std::string(after_changing_slurm_conf)};
}

Finding explain_missing_plugin(const Context& context, Span at) {
    const std::string_view plugin = context.sources.text(at);
    const bool was_removed = plugin == "select/cons_res";
    const bool means_tres = was_removed || plugin == "cons_tres" ||
                            nearest_word(plugin, std::array<std::string_view, 1>{"select/cons_tres"});
    Finding finding =
        controller_failure(RuleId::select_plugin_missing,
                           fmt::format("Slurm{} has no plugin {:.60}",
                                       context.release_is_known ? " " + context.release.name() : "", plugin),
                           {at, was_removed ? "removed in favour of select/cons_tres" : "no such plugin"},
                           {"write SelectType=select/cons_tres", means_tres, {{at, "select/cons_tres"}}});
    if (was_removed) {
        finding.kind = RuleId::removed_option;
        finding.predicts.push_back(SymptomKind::option_removed);
    }
    return finding;
}

Finding explain_select_parameters(const Context& context, Span at) {
    if (context.cluster.config.controller.slurm->find("SelectTypeParameters") == nullptr) {
        return controller_failure(RuleId::select_parameters_invalid,
                                  fmt::format("{} has no SelectTypeParameters", context.sources.text(at)),
                                  {at, "needs them on this release"},
                                  {"add SelectTypeParameters=CR_Core",
                                   false,
                                   {add_line_after(context.sources, at, "SelectTypeParameters=CR_Core")}});
    }
    return controller_failure(
        RuleId::select_parameters_invalid,
        fmt::format("SelectTypeParameters={} does not suit the select plugin", context.sources.text(at)),
        {at, "refused"},
        {"use SelectType=select/cons_tres with one of CR_CPU, CR_Core and CR_Socket, or its _Memory form"});
}

std::optional<Finding> explain_controller_fault(const Context& context, const ControllerFault& fault) {
    const SlurmConf& conf = *context.cluster.config.controller.slurm;
    const std::string_view text = context.sources.text(fault.at);
    switch (fault.kind) {
    case ControllerFaultKind::shared_without_gpu: {
        Finding finding = controller_failure(RuleId::grestypes_missing, "GresTypes lists a share of a GPU, but not gpu",
                                             {fault.at, "needs gpu beside it"},
                                             {"add gpu to GresTypes", true, {{conf.gres_types->at.before(), "gpu,"}}});
        finding.predicts.push_back(SymptomKind::shared_gres_invalid);
        return finding;
    }
    case ControllerFaultKind::shared_needs_cons_tres: {
        const bool is_set = conf.find("SelectType") != nullptr;
        Finding finding = controller_failure(RuleId::select_plugin_unsupported, "shard and mps need select/cons_tres",
                                             {fault.at, is_set ? "another plugin" : "no SelectType comes with it"},
                                             {"write SelectType=select/cons_tres",
                                              false,
                                              {is_set ? Edit{fault.at, "select/cons_tres"}
                                                      : add_setting(context, conf, "SelectType=select/cons_tres")}});
        finding.predicts.push_back(SymptomKind::select_plugin_unsupported);
        return finding;
    }
    case ControllerFaultKind::tres_without_database:
        return controller_failure(
            RuleId::tres_needs_database, fmt::format("{:.80} names a resource that only slurmdbd can track", text),
            {fault.at, "needs a database"},
            {"set up AccountingStorageType=accounting_storage/slurmdbd, or remove the setting: GPUs "
             "are scheduled without it",
             false,
             {remove_setting(context.sources, fault.at)}});
    case ControllerFaultKind::detection_on_cloud_node:
        return controller_failure(RuleId::autodetect_on_cloud_node,
                                  fmt::format("AutoDetect={} applies to a node with State=CLOUD", text),
                                  {fault.at, "the controller cannot detect a cloud node's GPUs"},
                                  {"give the cloud nodes lines with AutoDetect=off, Name=gpu and File="});
    case ControllerFaultKind::select_plugin_missing: return explain_missing_plugin(context, fault.at);
    case ControllerFaultKind::select_parameters_invalid: return explain_select_parameters(context, fault.at);
    case ControllerFaultKind::start_fault:
    case ControllerFaultKind::file_refused: break;
    }
    return std::nullopt;
}

/// Every place where the files spell gpu with capitals.
std::vector<Edit> respell_gpu(const ConfigEvidence& config) {
    std::vector<Edit> edits;
    const auto respell = [&](std::string_view name, Span at) {
        if (name != "gpu" && equal_ignoring_case(name, "gpu")) {
            edits.push_back({at, "gpu"});
        }
    };
    for (const Located<std::string>& type : config.controller.slurm->gres_types->value) {
        respell(type.value, type.at);
    }
    for (const NodeLine& line : config.controller.slurm->nodes) {
        for (const DeclaredGres& entry : line.gres ? line.gres->value : std::vector<DeclaredGres>{}) {
            respell(entry.name, entry.name_at);
        }
    }
    for (const GresLine& line : config.common.gres->lines) {
        if (line.name) {
            respell(line.name->value, line.name->at);
        }
    }
    return edits;
}

std::optional<Finding> find_gpu_in_capitals(const ConfigEvidence& config) {
    const SlurmConf& conf = *config.controller.slurm;
    if (!conf.lists("GresTypes", "gpu") || conf.has_gres_type("gpu")) {
        return std::nullopt;
    }
    std::vector<Edit> edits = respell_gpu(config);
    // Where the nodes spell it so too, jobs may be asking for that name.
    const bool is_slip = edits.size() == 1;
    return Finding{.rule = RuleId::gpu_name_case,
                   .message =
                       "GresTypes spells gpu with capitals, which makes it another resource, so no job gets a GPU",
                   .at = {{edits.front().at, "resource names are case-sensitive"}},
                   .predicts = {SymptomKind::invalid_gres, SymptomKind::configuration_unavailable,
                                SymptomKind::node_without_gres, SymptomKind::no_gpu_visible},
                   .fix = Fix{"write gpu in lower case everywhere", is_slip, std::move(edits)},
                   .then = std::string(after_changing_slurm_conf)};
}

/// The controller's SelectType, from slurm.conf or else from scontrol. Its span has no text for the default.
Given<std::string> select_plugin(const Context& context) {
    const SlurmConf& conf = *context.cluster.config.controller.slurm;
    if (const Setting* const setting = conf.find("SelectType")) {
        return {{setting->value, setting->value_at}};
    }
    if (const Located<std::string>* const shown = context.cluster.slurm.settings.find("SelectType");
        shown != nullptr && !conf.is_complete()) {
        return *shown;
    }
    const bool is_linear = conf.presence == Presence::whole && !context.release.has(behaviour::cons_tres_is_default);
    return is_linear ? Given<std::string>({"select/linear", conf.at}) : std::nullopt;
}

std::optional<Finding> find_unfit_select_plugin(const Context& context) {
    const SlurmConf& conf = *context.cluster.config.controller.slurm;
    const Given<std::string> plugin = select_plugin(context);
    const bool was_refused = context.saw(SymptomKind::select_plugin_unsupported) != nullptr;
    const bool has_gpus =
        std::ranges::any_of(conf.nodes, [](const NodeLine& line) { return line.count_of("gpu") > 0; });
    const bool is_linear = plugin && plugin->value == "select/linear";
    if (!plugin || (!is_linear && plugin->value != "select/cons_res") || (!has_gpus && !was_refused)) {
        return std::nullopt;
    }
    Finding finding{.rule = RuleId::select_plugin_unsupported,
                    .severity = is_linear ? Severity::warning : Severity::note,
                    .message = fmt::format("{} refuses --gpus and the other per-GPU options{}", plugin->value,
                                           is_linear ? ", and gives --gres jobs no device" : ""),
                    .at = {{plugin->at, "does not schedule GPUs one by one"}},
                    .predicts = {SymptomKind::select_plugin_unsupported},
                    .fix = Fix{"write SelectType=select/cons_tres"},
                    .then = "copy the file to every host and, with no job running, restart slurmctld and slurmd"};
    if (!is_linear) {
        finding.notes = {
            fmt::format("Slurm {} do not start with it", describe(except(behaviour::has_select_cons_res)))};
    }
    finding.severity = was_refused ? Severity::error : finding.severity;
    if (!plugin->at.has_text()) {
        finding.at = {{place_for_setting(conf), "no SelectType, which on this release means select/linear"}};
        finding.fix->edits = {add_setting(context, conf, "SelectType=select/cons_tres")};
    } else if (conf.find("SelectType") != nullptr) {
        finding.fix->edits = {{plugin->at, "select/cons_tres"}};
    }
    const Setting* const parameters = conf.find("SelectTypeParameters");
    if (!finding.fix->edits.empty() && parameters == nullptr) {
        finding.fix->edits.push_back(
            add_line_after(context.sources, finding.at.front().at, "SelectTypeParameters=CR_Core"));
    } else if (!finding.fix->edits.empty() && equal_ignoring_case(parameters->value, "CR_Memory")) {
        finding.fix->edits.push_back({parameters->value_at, "CR_Core_Memory"});
    }
    return finding;
}

}  // namespace

void diagnose_controller_settings(const Context& context, Findings& findings) {
    std::optional<Finding> finding = find_gpu_in_capitals(context.cluster.config);
    if (const std::optional<ControllerFault>& fault = context.registration.controller.fault; fault && !finding) {
        finding = explain_controller_fault(context, *fault);
    }
    if (!finding) {
        finding = find_unfit_select_plugin(context);
    }
    if (finding) {
        findings.add(*std::move(finding));
    }
    if (const Setting* const plugin = context.cluster.config.controller.slurm->find("SelectType");
        plugin != nullptr && plugin->value == "select/cons_res" && !context.release_is_known &&
        context.release.has(behaviour::has_select_cons_res)) {
        findings.add({.rule = RuleId::select_plugin_missing,
                      .severity = Severity::note,
                      .message = "later releases have no select/cons_res, so Slurm is taken to be an older one",
                      .at = {{plugin->value_at, fmt::format("slurmctld {} does not start with it",
                                                            describe(except(behaviour::has_select_cons_res)))}},
                      .fix = Fix{"name the release with --slurm, or see with --upgrade-to what a later one needs"}});
    }
}

void note_missing_partition(const Context& context, Findings& findings) {
    const SlurmConf& conf = *context.cluster.config.controller.slurm;
    // scontrol can make partitions that no file has.
    if (conf.nodes.empty() || !conf.partitions.empty() || !context.cluster.slurm.partitions.empty() ||
        !is_unabridged(context, conf)) {
        return;
    }
    findings.add({.rule = RuleId::partition_missing,
                  .severity = Severity::note,
                  .message = "slurm.conf defines no partition, so Slurm refuses every job",
                  .at = {{conf.nodes.back().at, "no PartitionName line follows"}},
                  .fix = Fix{"add a line such as PartitionName=main Nodes=ALL Default=YES"}});
}

}  // namespace gresly
