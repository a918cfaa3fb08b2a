#include "gresly/base/text.hpp"
#include "gresly/diagnose/rules/config/copies.hpp"
#include "gresly/diagnose/rules/config/rules.hpp"
#include "gresly/evidence/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gresly {
namespace {

Finding garbled(const Context& context, const ConfigFile& file, Span at, std::string_view what) {
    const auto is_gres_conf = [&](const SameNodes& nodes) { return nodes.setup.config.gres == &file; };
    Finding finding{.rule = RuleId::invisible_character,
                    .message =
                        fmt::format("{} {}, so Slurm does not read it as it looks", file_name_at(context, at), what),
                    .predicts = {SymptomKind::config_refused, SymptomKind::daemon_failed, SymptomKind::gres_count_low,
                                 SymptomKind::device_file_missing, SymptomKind::gres_record_invalid,
                                 SymptomKind::gres_without_file, SymptomKind::registration_refused},
                    .then = "restart the daemons that read it"};
    if (std::ranges::any_of(context.cluster.nodes, is_gres_conf)) {
        finding.kind = RuleId::gres_conf_invalid;
    }
    return finding;
}

void find_in_source(const Context& context, const ConfigFile& file, SourceId source, Findings& findings) {
    std::optional<Finding> finding;
    for (const OddCharacter& odd : file.odd_characters) {
        if (odd.at.source != source) {
            continue;
        }
        if (!finding && odd.name.empty()) {
            // Slurm ends a line only at LF, so to it such a file is one line, or one comment.
            finding = garbled(context, file, odd.at, "ends its lines with CR alone");
            finding->at = {{odd.at, "not a line end to Slurm"}};
            finding->fix = Fix{"end each line with LF", true};
        } else if (!finding) {
            finding = garbled(context, file, odd.at, fmt::format("holds {}", odd.name));
            finding->at = {{odd.at, std::string(odd.name)}};
            finding->fix = Fix{odd.plain.empty() ? "remove it" : "retype it as a plain character", true};
        }
        finding->fix->edits.push_back({odd.at, std::string(odd.plain)});
    }
    if (finding) {
        findings.add(*std::move(finding));
    }
}

}  // namespace

void find_invisible_characters(const Context& context, const ConfigFile& file, Findings& findings) {
    for (const SourceId source : file.sources) {
        const Span whole = Span::whole_file(source);
        const Document* const document = context.document_of(whole);
        // Mail and forums add such characters themselves.
        if (document != nullptr && document->pasted && context.saw(SymptomKind::config_refused) == nullptr) {
            continue;
        }
        if (context.sources[source].storage == Storage::utf16) {
            Finding finding = garbled(context, file, whole, "is stored as UTF-16");
            finding.at = {{whole, "UTF-16"}};
            finding.fix = Fix{"convert it: iconv -f UTF-16 -t UTF-8"};
            findings.add(std::move(finding));
        } else {
            find_in_source(context, file, source, findings);
        }
    }
}

}  // namespace gresly
