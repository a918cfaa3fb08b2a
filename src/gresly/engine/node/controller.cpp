#include "gresly/engine/node/controller.hpp"

#include "gresly/base/text.hpp"
#include "gresly/engine/node/declared.hpp"
#include "gresly/model/node_behaviours.hpp"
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

std::optional<ControllerFault> check_accounting(const SlurmConf& conf) {
    const Setting* const tracked = conf.find("AccountingStorageTRES");
    const Setting* const storage = conf.find("AccountingStorageType");
    const bool may_have_database = storage == nullptr ? !conf.is_complete() : contains(storage->value, "slurmdbd");
    if (tracked == nullptr || may_have_database) {
        return std::nullopt;
    }
    const auto needs_database = [](std::string_view item) {
        return contains(item, "/") && !equal_ignoring_case(item, "fs/disk");
    };
    if (std::ranges::any_of(split(tracked->value, ','), needs_database)) {
        return ControllerFault{FaultKind::tres_without_database, tracked->value_at};
    }
    return std::nullopt;
}

std::optional<ControllerFault> first_controller_fault(const SlurmConf& conf, Release release) {
    if (const SyntaxFault* const fault = conf.refusal(release)) {
        return ControllerFault{FaultKind::file_refused, fault->at};
    }
    if (const auto shared = node_boot::shared_type(conf, release); shared && !conf.has_gres_type("gpu")) {
        return ControllerFault{FaultKind::shared_without_gpu, *shared};
    }
    const std::optional<ControllerFault> fault = check_select_plugin(conf, release);
    return fault ? fault : check_accounting(conf);
}

}  // namespace

ControllerOutcome start_controller(const SlurmConf& conf, Release release) {
    if (!conf.is_seen()) {
        return {};
    }
    if (const std::optional<ControllerFault> fault = first_controller_fault(conf, release)) {
        return {false, fault};
    }
    return {.starts = conf.is_complete() ? std::optional(true) : std::nullopt};
}

}  // namespace gresly
