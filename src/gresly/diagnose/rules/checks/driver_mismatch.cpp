#include "gresly/base/hostlist.hpp"
#include "gresly/diagnose/checks.hpp"
#include "gresly/diagnose/context.hpp"

#include <algorithm>

namespace gresly {

namespace {

std::optional<Finding> find_driver_mismatch(const Context& context) {
    const Symptom* const seen = context.saw(SymptomKind::driver_mismatch);
    if (seen == nullptr) {
        return std::nullopt;
    }
    using enum SymptomKind;
    Finding finding{
        .message = "the NVIDIA kernel module that is loaded and the driver's libraries are of different versions, so "
                   "no new process can use the GPUs",
        .at = {{seen->at, "the library refuses the loaded module"}},
        .predicts = {driver_mismatch, no_gpu_visible, no_driver, gres_count_low, gres_without_file, detection_mismatch,
                     registration_refused, nodes_unavailable, other_gpu_error},
        .notes = {"if it shows only in a container, the image holds driver libraries of its own: remove them from it"},
        .fix = Fix{.summary = "drain the node and reboot it, or reload the nvidia kernel modules"},
        .then = "keep the driver's packages out of automatic upgrades (apt-mark hold, dnf versionlock)"};
    for (const Symptom& symptom : context.symptoms) {
        // A listing is its own host's, while a job's output may have been read on any.
        if (symptom.kind == driver_mismatch && symptom.seen_in == DocumentKind::hardware && !symptom.host.empty()) {
            finding.nodes.push_back(symptom.host);
        }
    }
    finding.message += finding.nodes.empty() ? "" : " of " + fold_hosts(finding.nodes);
    if (seen->seen_in != DocumentKind::output) {
        finding.notes.clear();
    }
    const SystemFacts& system = context.evidence.system;
    if (system.loaded_module.has_source()) {
        finding.at.push_back({system.loaded_module, "the module that is loaded"});
    }
    if (system.installed_library.has_source() &&
        context.sources.text(system.installed_library) != context.sources.text(system.loaded_module)) {
        finding.at.push_back({system.installed_library, "the libraries that are installed"});
    }
    return finding;
}

const Check<Context> driver_mismatch_check{RuleId::driver_mismatch, find_driver_mismatch};

}  // namespace

}  // namespace gresly
