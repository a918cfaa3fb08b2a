#include "gresly/base/wording.hpp"
#include "gresly/diagnose/rules/nodes/rules.hpp"

#include <fmt/core.h>

namespace gresly {
NodeFinding find_invalid_links(const NodeCase& node) {
    const Fix advice{"give one count for each GPU of the node, with -1 in the GPU's own place; or remove Links= and "
                     "let AutoDetect fill it in"};
    if (const auto* const cause = node.registration.find<node_reason::LinksTooLong>();
        cause != nullptr && cause->line && node.line(*cause->line).links) {
        Finding finding = node.failure(
            RuleId::links_invalid,
            fmt::format("Links has {} for {}", counted(cause->links, "number"), counted(cause->devices, "GPU")),
            {{node.line(*cause->line).links->at, "too long"}, node.declaration()}, "it is ignored");
        finding.fix = advice;
        return finding;
    }
    const auto* const cause = node.registration.find<node_reason::LinksInvalid>();
    if (cause == nullptr) {
        return std::nullopt;
    }
    Finding finding = make_finding(
        RuleId::links_invalid, Severity::warning,
        fmt::format("Links must be a list of counts with one -1, so Slurm cannot pick well-connected GPUs on {}",
                    node.nodes),
        {{node.line(cause->line).links->at, "ignored"}});
    finding.predicts = {SymptomKind::gres_links_invalid};
    finding.fix = advice;
    return finding;
}

}  // namespace gresly
