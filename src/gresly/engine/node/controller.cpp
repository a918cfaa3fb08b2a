#include "gresly/engine/node/controller.hpp"

#include "gresly/base/text.hpp"
#include "gresly/engine/node/declared.hpp"
#include "gresly/model/node_behaviours.hpp"
#include "gresly/model/node_setup.hpp"
#include "gresly/model/registration.hpp"
#include "gresly/model/site_behaviours.hpp"

#include <algorithm>
#include <array>

namespace gresly {
namespace {

using FaultKind = ControllerFaultKind;

constexpr std::string_view linear_plugin = "select/linear";
constexpr std::string_view tres_plugin = "select/cons_tres";

constexpr std::array<std::pair<std::string_view, SeriesSet>, 5> select_plugins{{
    {linear_plugin, every_series},
    {tres_plugin, every_series},
    {"select/cons_res", behaviour::has_select_cons_res},
    {"select/cray_aries", behaviour::has_select_cray_aries},
    {"select/cray", behaviour::has_select_cray_aries},
}};

/// How many of CR_CPU, CR_Core, CR_Socket and their _Memory forms a value has.
std::ptrdiff_t count_consumable_units(std::string_view parameters) {
    return std::ranges::count_if(split(to_lower(parameters), ','), [](std::string_view item) {
        const std::string_view unit = item.ends_with("_memory") ? item.substr(0, item.rfind('_')) : item;
        return unit == "cr_cpu" || unit == "cr_core" || unit == "cr_socket";
    });
}

std::optional<ControllerFault> check_select_parameters(const SlurmConf& conf, std::string_view plugin,
                                                       Release release) {
    const Setting* const parameters = conf.find("SelectTypeParameters");
    const bool needs_unit = plugin.starts_with("select/cons_");
    if (parameters == nullptr) {
        const bool fails = needs_unit && conf.is_complete() && !release.has(behaviour::select_parameters_have_default);
        return fails ? std::optional<ControllerFault>(
                           {FaultKind::select_parameters_invalid, conf.find("SelectType")->value_at})
                     : std::nullopt;
    }
    const std::ptrdiff_t units = count_consumable_units(parameters->value);
    if (units > 1 || (needs_unit && units == 0) || (plugin == linear_plugin && units > 0)) {
        return ControllerFault{FaultKind::select_parameters_invalid, parameters->value_at};
    }
    return std::nullopt;
}

std::optional<ControllerFault> check_select_plugin(const SlurmConf& conf, Release release) {
    const Setting* const setting = conf.find("SelectType");
    if (setting == nullptr && !conf.is_complete()) {
        return std::nullopt;
    }
    const std::string_view fallback = release.has(behaviour::cons_tres_is_default) ? tres_plugin : linear_plugin;
    const std::string_view plugin = setting == nullptr ? fallback : setting->value;
    const auto is_installed = [&](const auto& each) { return each.first == plugin && release.has(each.second); };
    if (std::ranges::none_of(select_plugins, is_installed)) {
        return ControllerFault{FaultKind::select_plugin_missing, setting == nullptr ? conf.at : setting->value_at};
    }
    if (const auto fault = check_select_parameters(conf, plugin, release)) {
        return fault;
    }
    const std::optional<Span> shared = node_boot::shared_type(conf, release);
    if (shared && plugin != tres_plugin && !plugin.starts_with("select/cray")) {
        return ControllerFault{FaultKind::shared_needs_cons_tres, setting == nullptr ? *shared : setting->value_at};
    }
    return std::nullopt;
}

/// The settings whose resources must be tracked.
std::vector<const Setting*> tres_settings(const SlurmConf& conf, Release release) {
    std::vector settings{conf.find("AccountingStorageTRES")};
    const Setting* const priority = conf.find("PriorityType");
    if (priority == nullptr ? release.has(behaviour::multifactor_is_default)
                            : contains(priority->value, "multifactor")) {
        settings.push_back(conf.find("PriorityWeightTRES"));
    }
    for (const PartitionLine& partition : conf.partitions) {
        settings.push_back(partition.find("TRESBillingWeights"));
    }
    std::erase(settings, nullptr);
    return settings;
}

std::optional<ControllerFault> check_accounting(const SlurmConf& conf, Release release) {
    const Setting* const storage = conf.find("AccountingStorageType");
    if (storage == nullptr ? !conf.is_complete() : contains(storage->value, "slurmdbd")) {
        return std::nullopt;
    }
    const auto needs_database = [](std::string_view item) {
        return contains(item, "/") && !starts_with_ignoring_case(item, "fs/disk");
    };
    for (const Setting* const setting : tres_settings(conf, release)) {
        if (std::ranges::any_of(split(setting->value, ','), needs_database)) {
            return ControllerFault{FaultKind::tres_without_database, setting->at};
        }
    }
    return std::nullopt;
}

/// The AutoDetect value that is on for a node.
std::optional<Span> detection_on(const std::string& node, const HostConfig& config) {
    const Given<std::string> setting =
        NodeSetup{.config = config, .gres_lines = config.gres->lines_for(node)}.autodetect();
    const bool is_on = setting && parse_detector(setting->value).value_or(Detector::off) != Detector::off;
    return is_on ? std::optional(setting->at) : std::nullopt;
}

/// A cloud node must be schedulable before it has ever run, so the controller reads gres.conf in its place.
std::optional<ControllerFault> check_cloud_nodes(const HostConfig& config, Release release) {
    for (const NodeLine& line : config.slurm->nodes) {
        if (!config.slurm->gres_types || !line.state || !line.state->value.starts_with("CLOUD")) {
            continue;
        }
        if (const SyntaxFault* const fault = config.gres->refusal(release)) {
            return ControllerFault{FaultKind::file_refused, fault->at};
        }
        if (!release.has(behaviour::detection_on_cloud_node_is_fatal)) {
            break;
        }
        for (const std::string& node : line.names.value) {
            if (const std::optional<Span> setting = detection_on(node, config)) {
                return ControllerFault{FaultKind::detection_on_cloud_node, *setting};
            }
        }
    }
    return std::nullopt;
}

std::optional<ControllerFault> first_controller_fault(const HostConfig& config, Release release) {
    const SlurmConf& conf = *config.slurm;
    if (const SyntaxFault* const fault = conf.refusal(release)) {
        return ControllerFault{FaultKind::file_refused, fault->at};
    }
    if (const auto shared = node_boot::shared_type(conf, release); shared && !conf.has_gres_type("gpu")) {
        return ControllerFault{FaultKind::shared_without_gpu, *shared};
    }
    std::optional<ControllerFault> fault = check_select_plugin(conf, release);
    fault = fault ? fault : check_accounting(conf, release);
    return fault ? fault : check_cloud_nodes(config, release);
}

}  // namespace

ControllerOutcome start_controller(const HostConfig& config, Release release) {
    if (!config.slurm->is_seen()) {
        return {};
    }
    if (const std::optional<ControllerFault> fault = first_controller_fault(config, release)) {
        return {false, fault};
    }
    return {.starts = config.slurm->is_complete() ? std::optional(true) : std::nullopt};
}

SeriesSet releases_with_select_plugin(const SlurmConf& conf) {
    const Setting* const setting = conf.find("SelectType");
    for (const auto& [plugin, releases] : select_plugins) {
        if (setting != nullptr && setting->value == plugin) {
            return releases;
        }
    }
    return every_series;
}

}  // namespace gresly
