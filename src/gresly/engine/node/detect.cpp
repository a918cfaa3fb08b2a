#include "gresly/engine/node/steps.hpp"
#include "gresly/model/node_behaviours.hpp"

#include <algorithm>

namespace gresly::node_boot {
namespace {

using namespace node_reason;

SeriesSet releases_with(Detector detector) {
    switch (detector) {
    case Detector::rsmi: return behaviour::detects_with_rsmi;
    case Detector::oneapi: return behaviour::detects_with_oneapi;
    case Detector::nrt: return behaviour::detects_with_nrt;
    case Detector::nvidia: return behaviour::detects_without_library;
    case Detector::full: return behaviour::detects_with_any_plugin;
    default: return every_series;
    }
}

/// What keeps a detector from working on the machine, or `ok`.
Nvml obstacle_to(Detector detector, const Boot& boot) {
    const Nvml state = boot.setup.machine->nvml.value_or(Nvml::ok);
    if (detector == Detector::nvidia) {
        return state == Nvml::driver_not_loaded ? state : Nvml::ok;
    }
    if (state == Nvml::no_dev_symlink && boot.release.has(behaviour::opens_versioned_nvml)) {
        return Nvml::ok;
    }
    return detector == Detector::nvml || state == Nvml::no_plugin ? state : Nvml::ok;
}

/// The plugin that `AutoDetect=full` ends up with.
Detector first_that_works(const Boot& boot) {
    const std::vector<Gpu>& gpus = boot.setup.machine->gpus.or_empty();
    for (const Detector each : {Detector::nvml, Detector::nvidia, Detector::rsmi, Detector::oneapi, Detector::nrt}) {
        const bool has_gpus =
            !boot.setup.machine->gpus.is_known() || std::ranges::count(gpus, vendor_of(each), &Gpu::vendor) > 0;
        if (has_gpus && obstacle_to(each, boot) == Nvml::ok) {
            return each;
        }
    }
    return Detector::nvidia;
}

bool is_fatal(Detector detector, Nvml obstacle, Release release) {
    if (obstacle == Nvml::driver_not_loaded || obstacle == Nvml::version_mismatch) {
        return false;
    }
    return release.has(behaviour::missing_detector_stops_slurmd) ||
           (detector == Detector::nvml && obstacle == Nvml::no_plugin &&
            release.has(behaviour::missing_nvml_plugin_stops_slurmd));
}

/// `off` unless gres.conf names a detector that the release has.
Detector configured_detector(Boot& boot) {
    const Given<std::string> setting = boot.setup.autodetect();
    const std::optional<Detector> named = setting ? parse_detector(setting->value) : Detector::off;
    if (!named) {
        boot.note(DetectorUnknown{});
    } else if (!boot.release.has(releases_with(*named))) {
        boot.note(DetectorTooNew{*named});
    } else {
        return *named;
    }
    return Detector::off;
}

/// Reports why the detector finds nothing, if it does not.
bool can_detect(Boot& boot, Detector detector) {
    const std::vector<Gpu>& gpus = boot.setup.machine->gpus.or_empty();
    const bool is_for_others = !gpus.empty() && std::ranges::count(gpus, vendor_of(detector), &Gpu::vendor) == 0;
    // Slurm is taken to be built with no library for GPUs that the site does not have.
    const Nvml obstacle = is_for_others ? Nvml::no_library : obstacle_to(detector, boot);
    if (obstacle == Nvml::ok) {
        return true;
    }
    const Cause cause = is_for_others ? Cause(DetectorForOtherVendor{detector, gpus.front().vendor})
                                      : Cause(DetectorUnavailable{detector, obstacle});
    if (is_fatal(detector, obstacle, boot.release)) {
        boot.stop(cause);
    } else {
        boot.note(cause);
    }
    return false;
}

std::vector<int> links_to_peers(std::vector<int> links, std::size_t self, std::size_t peers) {
    links.resize(peers);
    links[self] = -1;
    return links;
}

void add_mig_instances(Boot& boot, const Gpu& gpu, const NodeDevice& whole) {
    const std::size_t count = std::min(gpu.mig->size(), most_devices);
    for (std::size_t index = 0; index < count && boot.result.detected.size() < most_devices; ++index) {
        const MigInstance& instance = (*gpu.mig)[index];
        NodeDevice device = whole;
        device.type = whole.type.substr(0, whole.type.find('-')) + "_" + instance.profile;
        device.is_mig = true;
        device.mig_instance = static_cast<int>(index);
        const std::vector<int> minors =
            instance.capability_minors.empty()
                ? mig_capability_minors(number_in_name(whole.files.front()).value_or(0), *device.mig_instance + 1, 0)
                : instance.capability_minors;
        std::ranges::transform(minors, std::back_inserter(device.files), capability_file);
        device.links.clear();
        if (boot.release.has(behaviour::mig_instances_have_links)) {
            device.links = links_to_peers({}, index, count);
        }
        boot.result.detected.push_back(std::move(device));
    }
}

void add_gpu(Boot& boot, Detector detector, NodeDevice device) {
    const int index = *device.gpu;
    const Gpu& gpu = boot.setup.machine->gpus.or_empty()[index];
    if (gpu.lost && detector != Detector::nvidia) {
        boot.note(GpuLost{index});
        return;
    }
    if (!gpu.mig) {
        boot.result.detected.push_back(std::move(device));
    } else if (detector != Detector::nvml || !boot.release.has(behaviour::detects_mig)) {
        boot.note(MigNotDetected{index});
        boot.result.detected.push_back(std::move(device));
    } else if (!gpu.mig->empty()) {
        add_mig_instances(boot, gpu, device);
    } else if (boot.release.has(behaviour::empty_mig_stops_slurmd)) {
        boot.stop(MigWithoutInstances{index});
    } else {
        boot.note(MigWithoutInstances{index});
        boot.result.detected.push_back(std::move(device));
    }
}

}  // namespace

DeviceVariables variables_of(Detector detector, Release release) {
    if (detector == Detector::off || !release.has(behaviour::flags_pick_variables)) {
        return {true, true, release.has(behaviour::level_zero_variable), true};
    }
    const Vendor vendor = vendor_of(detector);
    return {.cuda = vendor == Vendor::nvidia, .rocr = vendor == Vendor::amd, .level_zero = vendor == Vendor::intel};
}

void detect_gpus(Boot& boot, const DeviceFileMap& files) {
    boot.result.detector = configured_detector(boot);
    const Detector detector = boot.result.detector == Detector::full ? first_that_works(boot) : boot.result.detector;
    if (detector == Detector::off || boot.resource("gpu") == nullptr || !can_detect(boot, detector)) {
        return;
    }
    boot.working_detector = detector;
    boot.result.assumed.detector = detector != Detector::nvidia && !boot.setup.machine->nvml.is_known();
    const std::vector<Gpu>& gpus = boot.setup.machine->gpus.or_empty();
    const std::size_t peers =
        std::min<std::size_t>(std::ranges::count(gpus, vendor_of(detector), &Gpu::vendor), most_devices);
    std::size_t position = 0;
    for (std::size_t index = 0; index < gpus.size() && position < peers; ++index) {
        const Gpu& gpu = gpus[index];
        if (gpu.vendor != vendor_of(detector)) {
            continue;
        }
        NodeDevice device{.type = detected_type(gpu.name),
                          .files = {files.file_of(index)},
                          .variables = variables_of(detector, boot.release),
                          .detected = true,
                          .gpu = static_cast<int>(index)};
        if (gpu.cores) {
            device.cores = reported_affinity(boot, *gpu.cores);
        }
        if (detector == Detector::nvml || detector == Detector::rsmi) {
            device.links = links_to_peers(gpu.nvlinks.value_or(std::vector<int>()), position, peers);
        }
        ++position;
        add_gpu(boot, detector, std::move(device));
    }
}

}  // namespace gresly::node_boot
