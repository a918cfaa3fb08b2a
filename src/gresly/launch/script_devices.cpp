#include "gresly/launch/script_devices.hpp"

#include "gresly/base/pattern.hpp"
#include "gresly/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace gresly {
namespace {

constexpr std::string_view cuda_list = "CUDA_VISIBLE_DEVICES";
constexpr std::string_view hip_list = "HIP_VISIBLE_DEVICES";
constexpr std::string_view rocr_list = "ROCR_VISIBLE_DEVICES";
constexpr std::array device_lists{rocr_list, hip_list, cuda_list};

/// A variable that lists devices, as a process finds it.
struct DeviceList {
    bool is_set = false;
    /// Nothing: unknown.
    std::optional<std::string> text;
    std::optional<DeviceOverride> override;
    bool is_assumed = false;
};

DeviceList list_in(const ShellScope& scope, std::string_view name, const std::optional<DeviceOverride>& own) {
    if (own && own->variable == name) {
        return {.is_set = true, .text = own->value, .override = own};
    }
    const ShellVariable* variable = scope.find(name);
    if (variable == nullptr || !variable->exported) {
        return {};
    }
    const ShellText value = variable->first();
    DeviceList result{.is_set = !variable->values.empty(), .is_assumed = value.is_assumed()};
    if (result.is_set && value.is_known()) {
        result.text = value.view();
    }
    if (variable->from_script) {
        result.override = DeviceOverride{std::string(name), result.text, variable->at, value.expansions()};
    }
    return result;
}

const Device* first_device(const TaskDevices& devices) {
    const bool has_one =
        !devices.given.empty() && std::cmp_less(devices.given[0], devices.kind->gpus.or_empty().size());
    return has_one ? &devices.kind->gpus.or_empty()[static_cast<std::size_t>(devices.given[0])] : nullptr;
}

bool is_mig_instance(const Device* device) {
    static const Pattern profile(R"(\dg\.\d+gb)");
    return device != nullptr && (device->unique_id.starts_with("MIG-") || profile.occurs_in(device->type));
}

Fact<bool> runs_rocm(const TaskDevices& devices, bool script_sets_amd_list) {
    static const Pattern amd(R"((?i)(?:^|[^a-z])(?:mi\d\d|amd|instinct|radeon))");
    const Device* device = first_device(devices);
    const DeviceVariables& variables = devices.kind->variables;
    if ((device != nullptr && amd.occurs_in(device->type)) || (variables.rocr && !variables.cuda)) {
        return Fact<bool>::known(true, {});
    }
    const bool may_be_amd = variables.rocr && (device == nullptr || device->type.empty());
    return may_be_amd && script_sets_amd_list ? Fact<bool>::assumed(true) : Fact<bool>::known(false, {});
}

/// Keeps the GPUs that a list names, up to its first entry that names none, as the drivers do.
/// Nothing if the list cannot be read.
std::optional<std::vector<int>> filtered(const std::vector<int>& gpus, const DeviceList& list,
                                         const TaskDevices& devices, bool& is_cut) {
    if (!list.text) {
        return std::nullopt;
    }
    std::vector<int> result;
    for (const std::string_view entry : split(*list.text, ',')) {
        const auto has_id = [&](int gpu) {
            return std::cmp_less(gpu, devices.kind->gpus.or_empty().size()) &&
                   devices.kind->gpus.or_empty()[static_cast<std::size_t>(gpu)].unique_id == entry;
        };
        const std::optional<int> number = parse_integer(trim(entry));
        if (entry.empty() || entry == "NoDevFiles" || (number && *number < 0)) {
            break;
        }
        if (number && std::cmp_greater_equal(*number, gpus.size())) {
            is_cut = true;
            break;
        }
        const auto named = number ? gpus.begin() + *number : std::ranges::find_if(gpus, has_id);
        if (named == gpus.end() || std::ranges::find(result, *named) != result.end()) {
            return std::nullopt;
        }
        result.push_back(*named);
    }
    return result;
}

}  // namespace

void confine(TaskDevices& devices, const Cluster& cluster, const std::optional<Indexes>& can_open, ShellScope& scope) {
    devices.constraint_is_assumed =
        !can_open && !cluster.constrains_devices.is_known() && !cluster.constrains_devices.is_absent();
    if (!devices.constraint_is_assumed) {
        const int count = std::max(static_cast<int>(devices.kind->gpus.or_empty().size()),
                                   devices.given.empty() ? 0 : devices.given.back() + 1);
        devices.reachable = can_open.value_or(index_range(0, count));
        return;
    }
    devices.reachable = devices.given;
    const Indexes ordinals = index_range(0, static_cast<int>(devices.given.size()));
    for (const std::string_view name : device_lists) {
        if (const ShellVariable* list = scope.find(name);
            list != nullptr && !list->from_script && !list->values.empty()) {
            scope.provide(name, {fmt::format("{}", fmt::join(ordinals, ",")), list->at});
        }
    }
}

GpuView view_from(const TaskDevices& devices, const ShellScope& scope, const std::optional<DeviceOverride>& own) {
    const DeviceList rocr = list_in(scope, rocr_list, own);
    const DeviceList hip = list_in(scope, hip_list, own);
    const DeviceList cuda = list_in(scope, cuda_list, own);
    const Fact<bool> is_rocm = runs_rocm(devices, (rocr.override && rocr.is_set) || (hip.override && hip.is_set));
    // ROCm's runtime applies its list first. HIP then applies its own, or else CUDA's, to what is left.
    const std::vector<const DeviceList*> lists =
        is_rocm.or_false() ? std::vector{&rocr, hip.is_set ? &hip : &cuda} : std::vector{&cuda};
    GpuView view{.given = devices.given, .has_rocr_list = rocr.is_set};
    std::optional<std::vector<int>> gpus = devices.reachable;
    bool is_assumed =
        devices.may_have_more || is_rocm.is_assumed() || (devices.constraint_is_assumed && devices.given.empty());
    for (const DeviceList* list : lists) {
        bool is_cut = false;
        const bool is_narrowed = gpus != devices.reachable;
        gpus = gpus && list->is_set ? filtered(*gpus, *list, devices, is_cut) : gpus;
        view.filtered_twice = is_cut && is_narrowed && gpus && gpus->empty();
        if (list->override) {
            view.overrides.push_back(*list->override);
            view.names_missing_gpu |= is_cut && !is_narrowed;
            is_assumed |= list->is_assumed;
        }
    }
    is_assumed |=
        (view.names_missing_gpu || std::ranges::none_of(lists, &DeviceList::is_set)) && devices.constraint_is_assumed;
    if (gpus && gpus->size() > 1 && is_mig_instance(first_device(devices))) {
        is_assumed = true;
        view.one_mig_instance = !devices.kind->shows_several_mig_instances;
        gpus->resize(view.one_mig_instance ? 1 : gpus->size());
    }
    if (gpus) {
        view.gpus = is_assumed ? Fact<std::vector<int>>::assumed(*gpus) : Fact<std::vector<int>>::known(*gpus, {});
    }
    return view;
}

}  // namespace gresly
