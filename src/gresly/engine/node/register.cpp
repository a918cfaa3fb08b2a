#include "gresly/engine/node/register.hpp"

#include "gresly/base/text.hpp"
#include "gresly/engine/node/declared.hpp"
#include "gresly/engine/node/steps.hpp"
#include "gresly/model/node_behaviours.hpp"

namespace gresly {
namespace {

using namespace node_boot;

/// An absolute path is taken to exist on the node.
void fetch_files(Boot& boot) {
    const NodeSetup& setup = boot.setup;
    if (!setup.machine->configless.value_or(false)) {
        return;
    }
    // Other evidence of a configless node is its cache, which shows that it was served.
    if (setup.machine->is_described && setup.controller->is_complete() &&
        !setup.controller->lists("SlurmctldParameters", "enable_configless")) {
        boot.stop(node_reason::NotServed{});
    }
    for (const ConfigFile* const file :
         std::initializer_list<const ConfigFile*>{setup.config.slurm, setup.config.cgroup, setup.config.gres}) {
        for (const auto& [path, at] : file->includes) {
            if (!path.starts_with('/') &&
                (contains(path, "/") || !boot.release.has(behaviour::serves_included_files))) {
                boot.stop(node_reason::NotServed{at});
            }
        }
    }
}

void read_slurm_conf(Boot& boot) {
    const NodeSetup& setup = boot.setup;
    const SlurmConf& conf = *setup.config.slurm;
    for (const ConfigFile* const file : std::initializer_list<const ConfigFile*>{&conf, setup.config.cgroup}) {
        if (const SyntaxFault* const fault = file->refusal(boot.release)) {
            boot.stop(node_reason::FileRefused{fault->at});
        }
    }
    if (shared_type(conf, boot.release) && !conf.has_gres_type("gpu")) {
        boot.stop(node_reason::GresTypesLackGpu{});
    }
    if (setup.definition == nullptr && conf.is_complete()) {
        boot.stop(node_reason::NotDefined{});
    }
    boot.result.assumed.declaration = setup.definition == nullptr;
    for (std::string& name : resource_names(conf, setup.definition, setup, boot.release)) {
        const bool shared = shares_gpus(name, boot.release);
        boot.resources.push_back({.name = std::move(name), .shared = shared});
    }
    for (EntryIndex index = 0; index < setup.entries().size(); ++index) {
        if (boot.resource(setup.entries()[index].name) == nullptr) {
            boot.note(node_reason::EntryNotInGresTypes{index});
        }
    }
}

void start_slurmd(Boot& boot, const StartFault* start_fault) {
    fetch_files(boot);
    read_slurm_conf(boot);
    if (start_fault != nullptr) {
        boot.stop(node_reason::SettingRefused{*start_fault});
    }
    settle_layout(boot);
    if (boot.resources.empty()) {
        // With no GresTypes, slurmd does not open gres.conf.
        return;
    }
    if (const SyntaxFault* const fault = boot.setup.config.gres->refusal(boot.release)) {
        boot.stop(node_reason::FileRefused{fault->at});
    }
    if (!boot.runs()) {
        return;
    }
    const DeviceFileMap files(boot.setup);
    read_lines(boot, files);
    detect_gpus(boot, files);
    trim_to_declared(boot);
    if (!boot.runs()) {
        return;
    }
    match_gpus(boot, files);
    share_gpus(boot);
    list_devices(boot, files);
}

void apply_configured_state(Boot& boot) {
    const NodeLine* const line = boot.setup.controller_definition;
    if (line != nullptr && line->state && line->state->value.starts_with("DRAIN") &&
        boot.result.state == NodeState::idle) {
        boot.note(node_reason::DrainedByDefinition{});
        boot.result.state = NodeState::drained;
        boot.result.reason = line->reason ? line->reason->value : "";
    }
}

}  // namespace

Registration register_node(const NodeSetup& setup, Release release, const StartFault* start_fault) {
    Boot boot{.setup = setup, .release = release};
    start_slurmd(boot, start_fault);
    Registration& result = boot.result;
    if (result.slurmd_starts) {
        validate_resources(boot);
        validate_size(boot);
        apply_configured_state(boot);
    } else {
        list_declared(boot);
    }
    result.shows_several_mig_instances = setup.machine->shows_several_mig_instances();
    const bool has_gpus = result.resource("gpu") != nullptr || boot.working_detector != Detector::off;
    result.assumed.gpus = has_gpus && !setup.machine->gpus.is_known();
    if (result.state == NodeState::idle && (result.assumed.gres_conf || result.assumed.declaration)) {
        result.state = NodeState::unknown;
    }
    return std::move(result);
}

}  // namespace gresly
