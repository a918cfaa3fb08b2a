#include "gresly/base/hostlist.hpp"
#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/config/copies.hpp"
#include "gresly/diagnose/rules/config/rules.hpp"
#include "gresly/evidence/cluster.hpp"
#include "gresly/evidence/running_controller.hpp"
#include "gresly/model/job_behaviours.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace gresly {
namespace {

/// A slurm.conf that is not the controller's, and the hosts that read it.
struct OtherCopy {
    const Context& context;
    const SlurmConf& conf;
    const SlurmConf& controllers;
    const std::vector<std::string>& hosts;

    [[nodiscard]] Finding finding(std::string message, std::vector<Label> labels) const {
        const bool is_served =
            (controllers.is_seen() ? controllers : conf).lists("SlurmctldParameters", "enable_configless");
        const std::string names = fold_hosts(hosts);
        return {.rule = RuleId::config_out_of_sync,
                .message = std::move(message),
                .nodes = hosts,
                .at = std::move(labels),
                .predicts = {SymptomKind::configs_differ},
                .then = is_served
                            ? fmt::format("run scontrol reconfigure to refresh a configless cache, and remove any "
                                          "leftover /etc/slurm/slurm.conf on {}",
                                          names)
                            : fmt::format("copy the controller's slurm.conf to {} whenever it changes", names)};
    }
};

std::optional<Finding> compare_gres_types(const OtherCopy& copy) {
    const bool was_refused = copy.context.saw(SymptomKind::invalid_gres) != nullptr;
    const bool lack_is_known = copy.conf.gres_types || copy.conf.is_complete();
    const bool is_from_file = copy.controllers.is_seen();
    const auto wanted = is_from_file ? copy.controllers.gres_types : running_gres_types(copy.context.cluster.slurm);
    if (!wanted || (!lack_is_known && !was_refused)) {
        return std::nullopt;
    }
    std::vector<std::string> lacking;
    for (const Located<std::string>& type : wanted->value) {
        const auto has_some = [&](const NodeLine& line) { return line.count_of(type.value) > 0; };
        if (!copy.conf.has_gres_type(type.value) &&
            (type.value == "gpu" || std::ranges::any_of(copy.controllers.nodes, has_some))) {
            lacking.push_back(type.value);
        }
    }
    if (lacking.empty()) {
        return std::nullopt;
    }
    const std::string types = join(lacking, ",");
    Finding finding = copy.finding(
        fmt::format("slurm.conf on {} is out of date: its GresTypes lacks {}, so requests for that are refused there",
                    fold_hosts(copy.hosts), types),
        {copy.conf.gres_types ? Label{copy.conf.gres_types->at, "no " + types}
                              : Label{place_for_setting(copy.conf), "this copy has no GresTypes"},
         {wanted->at, is_from_file ? "the controller's copy has it" : "the controller has it"}});
    if (!copy.conf.gres_types) {
        finding.rest_on(copy.conf, "that copy");
    }
    finding.predicts.insert(finding.predicts.end(), {SymptomKind::invalid_gres, SymptomKind::invalid_credential,
                                                     SymptomKind::gres_count_low, SymptomKind::registration_refused});
    finding.notes = {"sbatch and srun check a request against their own host's GresTypes; they need no gres.conf"};
    finding.fix = Fix{fmt::format("bring this copy up to date, with {} in GresTypes", types),
                      lack_is_known,
                      {add_gres_type(copy.context, copy.conf, types)}};
    return finding;
}

/// The controller's own copy may be the one that was forgotten.
std::optional<Finding> find_stale_controller(const Context& context) {
    const ConfigEvidence& config = context.cluster.config;
    const SlurmConf& controllers = *config.controller.slurm;
    const SlurmConf& common = *config.common.slurm;
    const auto has_gpus = [](const NodeLine& line) { return line.count_of("gpu") > 0; };
    if (!controllers.is_complete() || controllers.has_gres_type("gpu") || !common.has_gres_type("gpu") ||
        std::ranges::none_of(common.nodes, has_gpus) || controllers.refusal(context.release) != nullptr) {
        return std::nullopt;
    }
    return Finding{.rule = RuleId::config_out_of_sync,
                   .message =
                       "the controller's slurm.conf is out of date: its GresTypes lacks gpu, so it knows no GPUs",
                   .at = {{controllers.gres_types ? controllers.gres_types->at : place_for_setting(controllers),
                           "no gpu in this copy's GresTypes"},
                          {common.gres_types->at, "the other copies have it"}},
                   .predicts = {SymptomKind::configs_differ, SymptomKind::invalid_gres, SymptomKind::node_without_gres},
                   .fix = Fix{"bring that copy up to date, with gpu in GresTypes",
                              true,
                              {add_gres_type(context, controllers, "gpu")}},
                   .then = "restart slurmctld"};
}

std::optional<Finding> compare_select_type(const OtherCopy& copy) {
    const Setting* const own = copy.conf.find("SelectType");
    const Setting* const set = copy.controllers.find("SelectType");
    const Located<std::string> in_file =
        set == nullptr ? Located<std::string>() : Located<std::string>{set->value, set->value_at};
    const Located<std::string>* const controllers =
        copy.controllers.is_seen() ? &in_file : copy.context.cluster.slurm.settings.find("SelectType");
    const bool matters = copy.context.release.has(behaviour::command_checks_select_plugin) ||
                         copy.context.saw(SymptomKind::select_plugin_unsupported) != nullptr;
    if (!matters || own == nullptr || controllers == nullptr || own->value == controllers->value ||
        controllers->value != "select/cons_tres") {
        return std::nullopt;
    }
    Finding finding =
        copy.finding(fmt::format("slurm.conf on {} is out of date: it names {}, so --gpus is refused there",
                                 fold_hosts(copy.hosts), own->value),
                     {{own->value_at, "this copy's plugin"}, {controllers->at, "the controller's plugin"}});
    finding.predicts.push_back(SymptomKind::select_plugin_unsupported);
    finding.fix = Fix{
        "bring this copy up to date, with SelectType=select/cons_tres", false, {{own->value_at, controllers->value}}};
    return finding;
}

/// The first line of each copy that is not the other's.
std::optional<Finding> compare_text(const OtherCopy& copy) {
    const SourceSet& sources = copy.context.sources;
    if (!copy.conf.is_complete() || !copy.controllers.is_complete()) {
        return std::nullopt;
    }
    const auto [own, controllers] = std::ranges::mismatch(copy.conf.sources, copy.controllers.sources);
    if (own == copy.conf.sources.end() || controllers == copy.controllers.sources.end()) {
        return std::nullopt;
    }
    const std::optional<std::uint32_t> difference = first_difference(sources, *own, *controllers);
    if (!difference) {
        return std::nullopt;
    }
    const std::uint32_t offset = *difference;
    Finding finding =
        copy.finding(fmt::format("slurm.conf on {} differs from the controller's", fold_hosts(copy.hosts)),
                     {{sources.line_of({*own, offset, offset}), "the first line that differs"},
                      {sources.line_of({*controllers, offset, offset}), "the controller's line"}});
    const bool was_logged = copy.context.saw(SymptomKind::configs_differ) != nullptr && !copy.context.fixes_applied;
    finding.severity = was_logged ? Severity::warning : Severity::note;
    return finding;
}

/// scontrol says only that a copy is not what the controller read, and not which of the two is the newer.
std::optional<Finding> compare_hash(const Context& context) {
    const ConfigEvidence& config = context.cluster.config;
    const std::optional<ComparedCopy>& compared = config.compared_copy;
    if (!compared || compared->is_same || context.fixes_applied) {
        return std::nullopt;
    }
    const SlurmConf& conf = *config.on_host(compared->host).slurm;
    if (!conf.is_seen() || is_for_another_cluster(conf, context.cluster.slurm)) {
        return std::nullopt;
    }
    return Finding{
        .rule = RuleId::config_out_of_sync,
        .severity = Severity::note,
        .message = fmt::format("slurm.conf on {} is not the text that slurmctld is running with", compared->host),
        .nodes = {compared->host},
        .at = {{config.in_copy_of(compared->host, conf.at), "this file"}, {compared->at, "scontrol compared the two"}},
        .predicts = {SymptomKind::configs_differ},
        .notes = {"to check the file as the cluster's, name its folder: gresly check /etc/slurm"},
        .then = "if the file is the newer, copy it to every host and restart the daemons; else fetch the controller's"};
}

/// Whether the host's own line for itself differs, which the rules about nodes report.
bool differs_about_itself(const Context& context, const SlurmConf& conf, const std::string& host) {
    const NodeLine* const own = conf.node(host);
    const NodeLine* const controllers = context.cluster.config.controller.slurm->node(host);
    const auto gres_of = [&](const NodeLine& line) { return line.gres ? context.sources.text(line.gres->at) : ""; };
    return controllers != nullptr && (own == nullptr || gres_of(*own) != gres_of(*controllers));
}

}  // namespace

void diagnose_stale_copies(const Context& context, Findings& findings) {
    const ConfigEvidence& config = context.cluster.config;
    std::map<const ConfigFile*, std::vector<std::string>> hosts_by_copy;
    for (const auto& [host, own] : config.hosts) {
        const bool is_served = ignores_own_copy(context.cluster, host);
        if (own.slurm != config.controller.slurm && own.slurm->is_seen() && !is_served &&
            !is_for_another_cluster(*own.slurm, context.cluster.slurm)) {
            hosts_by_copy[own.slurm].push_back(host);
        }
    }
    if (std::optional<Finding> finding = find_stale_controller(context)) {
        findings.add(*std::move(finding));
        return;
    }
    std::optional<Finding> unspecific = compare_hash(context);
    for (const auto& file : config.files) {
        const auto hosts = hosts_by_copy.find(file.get());
        if (hosts == hosts_by_copy.end() || file->refusal(context.release) != nullptr) {
            continue;
        }
        const std::string& host = hosts->second.front();
        const OtherCopy copy{context, *config.on_host(host).slurm, *config.controller.slurm, hosts->second};
        std::optional<Finding> finding = compare_gres_types(copy);
        if (!finding) {
            finding = compare_select_type(copy);
        }
        if (!finding && !differs_about_itself(context, copy.conf, host)) {
            finding = compare_text(copy);
        }
        if (finding && unspecific && std::ranges::count(finding->nodes, unspecific->nodes.front()) > 0) {
            unspecific.reset();
        }
        if (finding) {
            findings.add(*std::move(finding));
        }
    }
    if (unspecific) {
        findings.add(*std::move(unspecific));
    }
}

}  // namespace gresly
