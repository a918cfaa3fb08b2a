#include "gresly/base/hostlist.hpp"
#include "gresly/diagnose/rules/messages/evidence_search.hpp"
#include "gresly/diagnose/rules/messages/messages.hpp"

namespace gresly {
namespace {

Span loaded_module_version(const Inputs& inputs) {
    static const Pattern version(
        R"((?:Kernel Module(?: for \w+)? +|kernel module has the version )(\d+\.\d+(?:\.\d+)?))");
    using enum DocumentKind;
    return find_in_documents(inputs, {hardware, system, output, daemon_log}, version);
}

/// The greedy start takes a package log's latest upgrade.
Span library_version(const Inputs& inputs) {
    static const Pattern version(R"((?s:.*)(?:NVML library version: |client has the version |)"
                                 R"((?:libnvidia-compute|nvidia-driver|nvidia-utils|libnvidia-ml1)[\w:-]* \([^,)]*, ))"
                                 R"((\d+\.\d+(?:\.\d+)?))");
    using enum DocumentKind;
    return find_in_documents(inputs, {hardware, system, output, daemon_log}, version);
}

}  // namespace

void find_driver_mismatch(const Context& context, const OpenSymptoms& open, Findings& findings) {
    const std::vector<const Symptom*> seen = of_kind(open, SymptomKind::driver_mismatch);
    if (seen.empty()) {
        return;
    }
    using enum SymptomKind;
    Finding finding{
        .rule = RuleId::driver_mismatch,
        .message =
            "the NVIDIA kernel module that is loaded and the driver's libraries are of different versions, so no "
            "new process can use the GPUs",
        .at = {{seen.front()->at, "the library refuses the loaded module"}},
        .predicts = {driver_mismatch, no_gpu_visible, no_driver, gres_count_low, gres_without_file, detection_mismatch,
                     registration_refused, nodes_unavailable, other_gpu_error},
        .fix = Fix{.summary = "drain the node and reboot it, or reload the nvidia kernel modules"},
        .then = "keep the driver's packages out of automatic upgrades (apt-mark hold, dnf versionlock)"};
    for (const Symptom* const symptom : seen) {
        // A listing is its own host's, while a job's output may have been read on any.
        const Document* const document = context.inputs.document_of(symptom->at);
        if (document != nullptr && document->kind == DocumentKind::hardware && !symptom->host.empty()) {
            finding.nodes.push_back(symptom->host);
        }
    }
    finding.message += finding.nodes.empty() ? "" : " of " + fold_hosts(finding.nodes);
    const Span loaded = loaded_module_version(context.inputs);
    const Span library = library_version(context.inputs);
    if (loaded.has_source()) {
        finding.at.push_back({loaded, "the module that is loaded"});
    }
    if (library.has_source() && context.sources.text(library) != context.sources.text(loaded)) {
        finding.at.push_back({library, "the libraries that are installed"});
    }
    if (find_in_documents(context.inputs, {DocumentKind::script, DocumentKind::command},
                          Pattern("(--container-image|apptainer |singularity |docker )"))
            .has_source()) {
        finding.notes.emplace_back("if nvidia-smi works outside the container, the image holds driver libraries of its "
                                   "own: remove them from it");
    }
    findings.add(std::move(finding));
}

}  // namespace gresly
