#include "gresly/cli/evidence.hpp"

#include "gresly/base/wording.hpp"
#include "gresly/cli/console.hpp"
#include "gresly/evidence/documents.hpp"
#include "gresly/evidence/scenes.hpp"
#include "gresly/evidence/summary.hpp"
#include "gresly/evidence/symptoms.hpp"
#include "gresly/fleet/load.hpp"

#include <algorithm>

namespace gresly {
namespace {

bool has_evidence(const Inputs& inputs) {
    return std::ranges::any_of(inputs.documents,
                               [](const Document& document) {
                                   // Prose counts only if it quotes a symptom.
                                   return document.kind != DocumentKind::unrecognised &&
                                          document.kind != DocumentKind::prose;
                               }) ||
           !gather_symptoms(inputs).empty();
}

void leave_out_malformed(Inputs& inputs) {
    std::erase_if(inputs.documents, [&](const Document& document) {
        const Result<std::string> summary = summarise(inputs, document);
        if (!summary) {
            inputs.skipped.push_back({(*inputs.sources)[document.source].path, summary.error().message});
        }
        return !summary;
    });
}

Error nothing_recognised(const Inputs& inputs, const std::vector<std::string>& paths) {
    const std::string where = paths == std::vector<std::string>{"-"} ? "standard input" : listed(paths);
    if (!inputs.skipped.empty()) {
        const Skipped& first = inputs.skipped.front();
        return {fmt::format("found no evidence in {} ({}: {})", where, first.path, first.reason)};
    }
    const auto is_empty = [&](const Document& document) { return inputs.view(document).text.empty(); };
    if (std::ranges::all_of(inputs.documents, is_empty)) {
        return {fmt::format("found no evidence in {}: it is empty", where)};
    }
    return {fmt::format("found no Slurm configuration, job, log or GPU listing in {}", where)};
}

}  // namespace

Result<Inputs> load_evidence(const EvidenceArguments& arguments) {
    Inputs inputs;
    for (const std::string& path : arguments.paths) {
        if (const auto loaded = load_path(inputs, path); !loaded) {
            return pass_on(loaded);
        }
    }
    recognise_documents(inputs);
    leave_out_malformed(inputs);
    separate_clusters(inputs);
    if (!arguments.paths.empty() && !has_evidence(inputs)) {
        return tl::unexpected(nothing_recognised(inputs, arguments.paths));
    }
    for (const Skipped& skipped : inputs.skipped) {
        remark(fmt::format("left out {}: {}", skipped.path, skipped.reason));
    }
    return inputs;
}

}  // namespace gresly
